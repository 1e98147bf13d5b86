// The way into an overlay and back. It has no stack of its own, so calls nest without limit, and a
// program may unwind its stack as it likes.
//
// A call that enters an overlay comes through a veneer, which names the overlay and the function.
// The overlay is loaded if it is not there, and the function is jumped to.
//
// A call whose caller may be evicted meanwhile is made from a resident stub of its own. So what the
// callee returns to, and what setjmp saves, is the stub's return point, which names the caller's
// overlay and the true return address. Only r12 and the flags change, in either direction.
//
// With threads, the manager also notes which overlay runs, so that a switch can bring it back.
// Nothing masks interrupts for that: an overlay is noted before it is looked for, and a handler
// notes nothing.
#include "overlay/calls.inc"

// Skips to the label in a handler. Changes r2 and r3.
.macro  unless_in_thread label
#if __ARM_ARCH_PROFILE != 'M'
        mrs     r2, apsr
        and     r2, #15
        movw    r3, #PIGGY_HANDLER_MODES
        lsrs    r3, r2
        lsls    r3, #31
        bne     \label
#elif __ARM_ARCH_ISA_THUMB == 2
        mrs     r2, ipsr
        cbnz    r2, \label
#else
        mrs     r2, ipsr
        cmp     r2, #0
        bne     \label
#endif
.endm

// Goes to the label unless the overlay r0 is loaded.
.macro  look_for notes, label
        ldr     r1, =__piggy_overlay_state
        .if     \notes
        unless_in_thread 1f
        str     r0, [r1, #PIGGY_STATE_CURRENT]
1:
        .endif
        ldrb    r2, [r1, r0]
        if_zero r2, \label
.endm

// For a call through a pointer that the linker could not give a stub. A function that such a call
// may reach has this for its veneer, and the return address is exchanged for a return point here.
// See PointerCalls in abi/overlay.h.
.macro  translate
        ldr     r1, =__piggy_overlay_pointer_calls
        ldm     r1!, {r2, r3}
#if __ARM_ARCH_ISA_THUMB == 2
        subs    r2, lr, r2
        cmp     r2, r3
        bhs     4f
        ldr     r3, [r1], #4
        lsrs    r2, r3
        ldr     r3, [r1, r2, lsl #2]
        ldr     r1, =__piggy_overlay_state
2:      ldr     r2, [r3, #12]!
        cmp     r2, lr
        blo     2b
        bne     4f
        ldr     r2, [r3, #-4]
        ldrb    r2, [r1, r2]                    // of the overlays with a call there, the loaded one
        cmp     r2, #0
        beq     2b
        sub     lr, r3, #7
#else
        negs    r2, r2
        add     r2, lr
        cmp     r2, r3
        bhs     4f
        ldm     r1!, {r3}
        lsrs    r2, r3
        lsls    r2, #2
        ldr     r3, [r1, r2]
        ldr     r1, =__piggy_overlay_state
2:      adds    r3, #12
        ldr     r2, [r3]
        cmp     r2, lr
        blo     2b
        bne     4f
        subs    r2, r3, #4
        ldr     r2, [r2]
        ldrb    r2, [r1, r2]
        cmp     r2, #0
        beq     2b
        subs    r3, #7
        mov     lr, r3
#endif
4:
.endm

.macro  ways    suffix, notes
function __piggy_overlay_enter\suffix
        read_veneer
        look_for \notes, 2f
        go
2:      jump    __piggy_overlay_miss
        end     __piggy_overlay_enter\suffix

function __piggy_overlay_translate\suffix
        read_veneer
        translate
        if_zero r0, 5f                          // a resident function
        look_for \notes, 6f
5:      go
6:      jump    __piggy_overlay_miss
        end     __piggy_overlay_translate\suffix

// From a return point, whose words lr points at. After a load, the return point runs again.
function __piggy_overlay_resume\suffix
        push    {r0-r3}
#if __ARM_ARCH_ISA_THUMB == 2
        ldr     r0, [lr, #-1]
        look_for \notes, 2f
        ldr     lr, [lr, #3]
#else
        mov     r3, lr
        subs    r3, #1
        ldm     r3, {r0, r3}
        look_for \notes, 2f
        mov     lr, r3
#endif
        pop     {r0-r3}
        bx      lr
2:      mov     r3, lr
        subs    r3, #4
        mov     r12, r3
        mov     lr, r3
        jump    __piggy_overlay_miss
        end     __piggy_overlay_resume\suffix
.endm

        ways    , 0
        ways    _noting, 1

// From the return point of resident code, with threads. An odd number stands for no overlay.
function __piggy_overlay_leave
#if __ARM_ARCH_PROFILE == 'M' && __ARM_ARCH_ISA_THUMB == 2 && !defined(__ARM_FEATURE_BTI_DEFAULT)
        mrs     r12, ipsr
        cmp     r12, #0
        bne     1f
        ldr     r12, =__piggy_overlay_state
        str     lr, [r12, #PIGGY_STATE_CURRENT]
1:      ldr     pc, [lr, #3]
#else
        push    {r0-r3}
        mov     r0, lr
        unless_in_thread 1f
        ldr     r1, =__piggy_overlay_state
        str     r0, [r1, #PIGGY_STATE_CURRENT]
1:      adds    r0, #3
        ldr     r0, [r0]
        mov     lr, r0
        pop     {r0-r3}
        bx      lr
#endif
        end     __piggy_overlay_leave

// Loads the overlay r0, and goes on to r12.
function __piggy_overlay_miss
        push_frame
        ldr     r1, =__piggy_overlay_load_missing
        bl      __piggy_overlay_service
        pop_frame
        go
        end     __piggy_overlay_miss

// A debugger breaks here to learn that the table has changed. GDB knows the name.
        .section .text._ovly_debug_event, "ax", %progbits
        .p2align 1
        .weak   _ovly_debug_event
        .type   _ovly_debug_event, %function
_ovly_debug_event:
        bx      lr
        .size   _ovly_debug_event, . - _ovly_debug_event
