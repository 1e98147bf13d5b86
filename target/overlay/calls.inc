// What the manager's assembly shares.
#include "abi/overlay.h"
#include "stub/function.inc"

        .syntax unified
        .thumb

// From a veneer, which has pushed r0-r3. Puts its overlay's id in r0 and its address in r12.
.macro  read_veneer
#if __ARM_ARCH_ISA_THUMB == 2
        ldm     r0, {r0, r12}
#else
        mov     r3, lr                          // it has moved lr to r12, and called this
        subs    r3, #1
        ldm     r3, {r0, r3}
        mov     lr, r12
        mov     r12, r3
#endif
.endm

// Gives r0-r3 back, and goes to r12.
.macro  go
        pop     {r0-r3}
#ifdef __ARM_FEATURE_BTI_DEFAULT
        // A function that the program calls only directly need not have a landing pad.
        push    {r12}
        pop     {pc}
#else
        bx      r12
#endif
.endm

// For a debugger: wherever the manager calls out, the stack holds six words, of which the second is
// the return address.
.macro  push_frame
        mov     r3, r12
        push    {r3, lr}
.endm

.macro  pop_frame
        pop     {r2, r3}
        mov     r12, r2
        mov     lr, r3
.endm

// The manager's sections need not lie within reach of a short branch. Changes r3.
.macro  jump    name
#if __ARM_ARCH_ISA_THUMB == 2
        b.w     \name
#else
        ldr     r3, =\name
        bx      r3
#endif
.endm

.macro  if_zero reg, label
#if __ARM_ARCH_ISA_THUMB == 2
        cbz     \reg, \label
#else
        cmp     \reg, #0
        beq     \label
#endif
.endm

.macro  end     name
        .ltorg
        .size   \name, . - \name
.endm
