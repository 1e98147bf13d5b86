// How an image is read, unless the program has a hook for that: copy_memory of fetch.h.
#include "stub/function.inc"

        .syntax unified
        .thumb

#if __ARM_ARCH_ISA_THUMB == 2
#define SAVED r4-r8, r10
#define BURST r3-r8, r10, r12
#define BURST_SIZE 32
#else
#define SAVED r4-r6
#define BURST r3-r6
#define BURST_SIZE 16
#endif

// r0: to, r1: from, r2: size. Returns 0.
function __piggy_overlay_copy
#ifdef __ARM_FEATURE_BTI_DEFAULT
        hint.w  #0x0f                   // bti
#endif
        push    {SAVED, lr}
        movs    r3, r0
        orrs    r3, r1
        lsls    r3, #30
        beq     .Lbursts
        b       .Lbytes

1:      ldm     r1!, {BURST}
        stm     r0!, {BURST}
.Lbursts:
        subs    r2, #BURST_SIZE
        bhs     1b
        adds    r2, #BURST_SIZE - 4
        bcc     3f
2:      ldm     r1!, {r3}
        stm     r0!, {r3}
        subs    r2, #4
        bhs     2b
3:      adds    r2, #4
        b       .Lbytes

4:      ldrb    r3, [r1, r2]
        strb    r3, [r0, r2]
.Lbytes:
        subs    r2, #1
        bhs     4b
        movs    r0, #0
        pop     {SAVED, pc}
        .size   __piggy_overlay_copy, . - __piggy_overlay_copy
