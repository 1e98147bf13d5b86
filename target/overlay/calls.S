// The way into an overlay and back.
//
// The linker sends every call that enters an overlay through a veneer, which names the overlay and
// the function and comes here. The call is noted, the overlay is loaded if it is not there, and the
// function is called so that it returns to __piggy_overlay_return. That reloads the overlay of the
// call before, which is why a call through a pointer, or to resident code, needs no care.
//
// Arguments may be on the stack, so the notes are kept beside it: the innermost in the state, and
// the others in the thread's context. Only r12 and the flags change, in either direction.
//
// Nothing here masks interrupts. Two orders make that safe:
// - An overlay becomes current before it is looked for. If a switch evicts it after that, the
//   scheduler's hook brings it back.
// - A frame is reserved before it is written, and read before it is released, so a handler that
//   comes through here leaves everything as it found it.
#include "abi/overlay.h"
#include "stub/function.inc"

        .syntax unified
        .thumb

#if __ARM_ARCH_ISA_THUMB == 2

// From a veneer, which has pushed r0-r3. r0 points at the overlay's id and the function's address.
function __piggy_overlay_enter
        ldm     r0, {r0, r12}
        ldr     r1, .Lstate
        ldr     r2, [r1, #PIGGY_STATE_CURRENT]
        cbnz    r2, .Lnested
.Lnote: strd    r0, lr, [r1, #PIGGY_STATE_CURRENT]
.Lfind: ldrb    r2, [r1, r0]
        cbz     r2, .Lmissing
.Lcall: pop     {r0-r3}
#ifdef __ARM_FEATURE_BTI_DEFAULT
        bl      .Ljump
#else
        blx     r12
#endif

        .global __piggy_overlay_return
        .type   __piggy_overlay_return, %function
__piggy_overlay_return:
.Lreturn:
        push    {r0-r3}
        ldr     r1, .Lstate
        ldrd    lr, r2, [r1, #PIGGY_STATE_RETURN]
        cbnz    r2, .Lpop
        str     r2, [r1, #PIGGY_STATE_CURRENT]
.Lback: pop     {r0-r3}
        bx      lr

.Lmissing:
        push    {r12, lr}
        ldr     r1, =__piggy_overlay_load_callee
        bl      __piggy_overlay_service
__piggy_overlay_after_load:
        pop     {r12, lr}
        b       .Lcall

.Lnested:
        adr     r3, .Lreturn + 1
        cmp     r3, lr
        bne     .Lpush
        str     r0, [r1, #PIGGY_STATE_CURRENT]  // a tail call takes over its caller's frame
        b       .Lfind
.Lpush: push    {r4, r5}
        ldrd    r3, r4, [r1, #PIGGY_STATE_USED]
        ldr     r5, [r1, #PIGGY_STATE_CAPACITY]
        cmp     r3, r5
        bhs     .Lfull
        add     r4, r3
        adds    r3, #8
        str     r3, [r1, #PIGGY_STATE_USED]
        ldr     r3, [r1, #PIGGY_STATE_RETURN]
        strd    r2, r3, [r4, #PIGGY_CONTEXT_FRAMES]
        pop     {r4, r5}
        b       .Lnote
.Lfull: str     lr, [sp, #4]
        bl      __piggy_overlay_overflow

.Lpop:  ldr     r12, [r1, #PIGGY_STATE_CONTEXT]
        subs    r2, #8
        add     r12, r2
        ldrd    r0, r3, [r12, #PIGGY_CONTEXT_FRAMES]
        strd    r0, r3, [r1, #PIGGY_STATE_CURRENT]
        str     r2, [r1, #PIGGY_STATE_USED]
        ldrb    r2, [r1, r0]
        cmp     r2, #0
        bne     .Lback
        push    {r12, lr}
        ldr     r1, =__piggy_overlay_load_caller
        bl      __piggy_overlay_service
        pop     {r12, lr}
        b       .Lback

#ifdef __ARM_FEATURE_BTI_DEFAULT
// A function that the program calls only directly need not have a landing pad. A return needs none.
.Ljump: push    {r12}
        pop     {pc}
#endif

#else

// From a veneer, which has pushed r0-r3 and moved lr to r12. It has called this, so lr points at
// the overlay's id and the function's address.
function __piggy_overlay_enter
        mov     r3, lr
        subs    r3, #1
        ldm     r3, {r0, r3}
        mov     lr, r3
        ldr     r1, .Lstate
        ldr     r2, [r1, #PIGGY_STATE_CURRENT]
        cmp     r2, #0
        bne     .Lnested
.Lnote: mov     r2, r12
        str     r0, [r1, #PIGGY_STATE_CURRENT]
        str     r2, [r1, #PIGGY_STATE_RETURN]
.Lfind: ldrb    r2, [r1, r0]
        cmp     r2, #0
        beq     .Lmissing
.Lcall: pop     {r0-r3}
        blx     lr

        .global __piggy_overlay_return
        .type   __piggy_overlay_return, %function
__piggy_overlay_return:
        push    {r0-r3}
        ldr     r1, .Lstate
        ldr     r2, [r1, #PIGGY_STATE_RETURN]
        mov     lr, r2
        ldr     r2, [r1, #PIGGY_STATE_USED]
        cmp     r2, #0
        bne     .Lpop
        str     r2, [r1, #PIGGY_STATE_CURRENT]
.Lback: pop     {r0-r3}
        bx      lr

.Lmissing:
        push    {r0, lr}
        ldr     r1, =__piggy_overlay_load_callee
        bl      __piggy_overlay_service
__piggy_overlay_after_load:
        pop     {r0, r1}
        mov     lr, r1
        b       .Lcall

.Lnested:
        ldr     r3, =__piggy_overlay_return
        cmp     r3, r12
        bne     .Lpush
        str     r0, [r1, #PIGGY_STATE_CURRENT]  // a tail call takes over its caller's frame
        b       .Lfind
.Lpush: push    {r4, r5}
        ldr     r3, [r1, #PIGGY_STATE_USED]
        ldr     r4, [r1, #PIGGY_STATE_CONTEXT]
        ldr     r5, [r1, #PIGGY_STATE_CAPACITY]
        cmp     r3, r5
        bhs     .Lfull
        add     r4, r3
        adds    r3, #8
        str     r3, [r1, #PIGGY_STATE_USED]
        ldr     r3, [r1, #PIGGY_STATE_RETURN]
        str     r2, [r4, #PIGGY_CONTEXT_FRAMES]
        str     r3, [r4, #PIGGY_CONTEXT_FRAMES + 4]
        pop     {r4, r5}
        b       .Lnote
.Lfull: mov     r5, r12
        str     r5, [sp, #4]
        bl      __piggy_overlay_overflow

.Lpop:  ldr     r3, [r1, #PIGGY_STATE_CONTEXT]
        subs    r2, #8
        add     r3, r2
        ldr     r0, [r3, #PIGGY_CONTEXT_FRAMES]
        ldr     r3, [r3, #PIGGY_CONTEXT_FRAMES + 4]
        str     r0, [r1, #PIGGY_STATE_CURRENT]
        str     r3, [r1, #PIGGY_STATE_RETURN]
        str     r2, [r1, #PIGGY_STATE_USED]
        ldrb    r2, [r1, r0]
        cmp     r2, #0
        bne     .Lback
        push    {r0, lr}
        ldr     r1, =__piggy_overlay_load_caller
        bl      __piggy_overlay_service
        pop     {r0, r1}
        mov     lr, r1
        b       .Lback

#endif

// For a debugger: wherever the code above calls out, the stack holds six words, of which the second
// is the return address.
__piggy_overlay_end_of_calls:
        .p2align 2
.Lstate:
        .word   __piggy_overlay_state
        .ltorg
        .global __piggy_overlay_after_load, __piggy_overlay_end_of_calls
        .size   __piggy_overlay_enter, __piggy_overlay_return - __piggy_overlay_enter
        .size   __piggy_overlay_return, . - __piggy_overlay_return

// From the veneer of an overlay that is wiped after use, once the function has returned. It has
// pushed r0-r3, and r0 is the overlay's id.
function __piggy_overlay_after_use
        ldr     r1, =__piggy_overlay_wipe_if_done
        bl      __piggy_overlay_service
#if __ARM_ARCH_ISA_THUMB == 2
        pop     {r0-r3}
        b.w     __piggy_overlay_return
#else
        ldr     r0, =__piggy_overlay_return
        mov     r12, r0
        pop     {r0-r3}
        bx      r12
#endif
        .ltorg
        .size   __piggy_overlay_after_use, . - __piggy_overlay_after_use

// A debugger breaks here to learn that the table has changed. GDB knows the name.
        .section .text._ovly_debug_event, "ax", %progbits
        .p2align 1
        .weak   _ovly_debug_event
        .type   _ovly_debug_event, %function
_ovly_debug_event:
        bx      lr
        .size   _ovly_debug_event, . - _ovly_debug_event
