// An overlay that is wiped after use has a veneer more, which leads here; see once.cc.
#include "overlay/calls.inc"

function __piggy_overlay_enter_once
        read_veneer
        push_frame
        mov     r1, lr
        add     r2, sp, #24
        bl      __piggy_overlay_watch_return
        pop_frame
        mov     lr, r0
        go
        end     __piggy_overlay_enter_once

function __piggy_overlay_after_use
        push    {r0-r3}
        push_frame
        add     r0, sp, #24
        ldr     r1, =__piggy_overlay_wipe_after_use
        bl      __piggy_overlay_service
        pop_frame
        mov     lr, r0
        pop     {r0-r3}
        bx      lr
        end     __piggy_overlay_after_use
