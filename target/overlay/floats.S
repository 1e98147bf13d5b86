// Floating-point arguments and results are in registers while an overlay is loaded for their call.
//
// The manager's own code leaves those registers alone, but a program's hooks may not. Then the
// linker puts one of the tests below in the place of __piggy_overlay_service, and the function that
// suits the core in the place of __piggy_overlay_save. All call r1 with r0.
#include "stub/function.inc"

        .syntax unified
        .thumb

function __piggy_overlay_service
        bx      r1
        .size   __piggy_overlay_service, . - __piggy_overlay_service

#if __ARM_ARCH_ISA_THUMB == 2
        .fpu    vfpv3

// While the unit is off, its registers hold nothing, and to touch them faults. Unprivileged code
// cannot tell, and saves them.
#if __ARM_ARCH_PROFILE == 'M'

#define CPACR 0xe000ed88
#define FPCCR 0xe000ef34

function __piggy_overlay_save_if_on
        mrs     r3, control
        mrs     r2, ipsr
        cbnz    r2, 1f
        tst     r3, #1                          // nPRIV
        bne     2f
1:      ldr     r12, =CPACR
        ldr     r2, [r12]
        tst     r2, #1 << 20                    // CP10
        beq     3f
        // Saving would give a thread that uses no floats the large exception frame for good.
        ldr     r2, [r12, #FPCCR - CPACR]
        tst     r2, #1 << 31                    // ASPEN: the core keeps track in FPCA
        beq     2f
        tst     r3, #4                          // FPCA
        beq     3f
2:      b.w     __piggy_overlay_save
3:      bx      r1
        .ltorg
        .size   __piggy_overlay_save_if_on, . - __piggy_overlay_save_if_on

#else

.macro  save_if name, heeds_fpexc
function \name
        mrs     r2, cpsr
        and     r2, #0xf
        cbz     r2, 1f                          // User mode
        cmp     r2, #0xa                        // Hyp mode, which CPACR does not govern
        beq     1f
        mrc     p15, 0, r2, c1, c0, 2           // CPACR
        tst     r2, #1 << 20                    // CP10
        beq     2f
        .if     \heeds_fpexc
        vmrs    r2, fpexc
        tst     r2, #1 << 30                    // EN
        beq     2f
        .endif
1:      b.w     __piggy_overlay_save
2:      bx      r1
        .size   \name, . - \name
.endm

        save_if __piggy_overlay_save_if_on, 1
// A scheduler may clear FPEXC.EN, and bring a thread's registers back when it first touches them.
        save_if __piggy_overlay_save_if_allowed, 0

#endif

function __piggy_overlay_save_d16
        push    {r4, lr}
        vpush   {d0-d7}
        vmrs    r4, fpscr
        blx     r1
        vmsr    fpscr, r4
        vpop    {d0-d7}
        pop     {r4, pc}
        .size   __piggy_overlay_save_d16, . - __piggy_overlay_save_d16

// A compiler that can see the callee keeps values in any register that the callee leaves alone.
#if __ARM_ARCH_PROFILE == 'M'
function __piggy_overlay_save_mve
        push    {r4, lr}
        .inst.w 0xeefd4a10                      // vmrs r4, p0
        bl      __piggy_overlay_save_d16
        .inst.w 0xeeed4a10                      // vmsr p0, r4
        pop     {r4, pc}
        .size   __piggy_overlay_save_mve, . - __piggy_overlay_save_mve
#else
function __piggy_overlay_save_d32
        push    {r4, lr}
        vpush   {d16-d31}
        bl      __piggy_overlay_save_d16
        vpop    {d16-d31}
        pop     {r4, pc}
        .size   __piggy_overlay_save_d32, . - __piggy_overlay_save_d32
#endif

function __piggy_overlay_save
        udf     #0
#endif
