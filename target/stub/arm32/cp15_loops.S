// Cache maintenance that must be a tight loop, or must not use the stack. See cp15.h.
#include "stub/function.inc"

        .syntax unified
        .arch   armv7-a                 // the barriers run only there
        .arm

function piggy_sweep_level
        push    {r4-r6}
        ldm     r0, {r2-r6}             // selection, last set, set step, last way, way step
1:      mov     r0, r3
2:      orr     r12, r2, r5
        orr     r12, r12, r0
        cmp     r1, #0
        mcreq   p15, 0, r12, c7, c6, 2  // invalidate by set and way
        mcrne   p15, 0, r12, c7, c14, 2 // clean too
        subs    r0, r0, r4
        bhs     2b
        cmp     r5, #0
        sub     r5, r5, r6
        bne     1b
        dsb
        pop     {r4-r6}
        bx      lr

// Changes r0, r3 and r12 only.
.macro  flush_lines
        ldr     r3, [r0, #12]
        cmp     r3, #0
        ldm     r0, {r0, r3, r12}       // start, end, line size
        bne     2f
1:
  .rept 4
        mcr     p15, 0, r0, c7, c14, 1  // clean and invalidate by address
        add     r0, r0, r12
  .endr
        cmp     r0, r3
        bne     1b
        b       3f
2:
  .rept 4
        mcr     p15, 0, r0, c7, c10, 1  // clean by address
        mcr     p15, 0, r0, c7, c6, 1   // invalidate by address
        add     r0, r0, r12
  .endr
        cmp     r0, r3
        bne     2b
3:
.endm

function piggy_flush_lines
        flush_lines
        bx      lr

function piggy_read_lines
        ldm     r0, {r0-r2}             // start, end, line size
1:      ldr     r3, [r0], r2
        cmp     r0, r1
        bne     1b
        bx      lr

function piggy_flush_and_switch
        flush_lines
        cmp     r2, #1
        bhs     4f
        .inst   0xee072f9a              // mcr p15, 0, r2, c7, c10, 4: drains the write buffer
        mcr     p15, 0, r1, c1, c0, 0
        mrc     p15, 0, r1, c1, c0, 0   // these cores have no barrier: wait for the value
        mov     r1, r1
        bx      lr
4:      dsb
        mcreq   p15, 0, r1, c1, c0, 0
        beq     5f
        mcr     p15, 4, r1, c1, c0, 0
5:      isb
        bx      lr

// Points the vectors, for the one instruction, at a table whose every entry returns.
function piggy_try_auxiliary_control
        mrc     p15, 0, r1, c1, c0, 0
        mrc     p15, 0, r2, c12, c0, 0
        bic     r3, r1, #1 << 13        // high vectors
        bic     r3, r3, #1 << 30        // exceptions in Thumb state
        mcr     p15, 0, r3, c1, c0, 0
        adr     r3, .Lreturns + 28
        bic     r3, r3, #31             // the zImage may be loaded at any word
        mcr     p15, 0, r3, c12, c0, 0
        isb
        mcr     p15, 0, r0, c1, c0, 1
        isb
        mcr     p15, 0, r2, c12, c0, 0
        mcr     p15, 0, r1, c1, c0, 0
        isb
        bx      lr
.Lreturns:
        .rept   9
        movs    pc, lr
        .endr
