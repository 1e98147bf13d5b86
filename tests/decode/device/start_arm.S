// Entry and low-level routines of the runner and the counter, for 32-bit ARM.
        .syntax unified
        .arm

.macro  function name
        .section .text.\name, "ax"
        .global \name
        .type   \name, %function
        .balign 32
\name:
.endm

function _start
        ldr     sp, =stack_top
        mrs     r0, cpsr
        tst     r0, #0xf                // user mode: qemu-user has done the rest
        beq     1f
        mov     r0, #0                  // every vector at address 0 jumps to `fault`
        ldr     r1, =0xe59ff018         // ldr pc, [pc, #24]
        adr     r2, fault
2:      str     r2, [r0, #32]
        str     r1, [r0], #4
        cmp     r0, #32
        bne     2b
#if __ARM_ARCH < 6
        mrc     p15, 0, r0, c1, c0, 0
        orr     r0, r0, #2              // SCTLR.A: unaligned access faults
        mcr     p15, 0, r0, c1, c0, 0
#endif
1:      bl      program_main
exit:   mov     r1, r0
        ldr     r0, =0x20026            // "the application exits", with the status in r1
        push    {r0, r1}
        mov     r1, sp
        mov     r0, #0x20
        svc     0x123456
fault:  ldr     sp, =stack_top
        mov     r0, #99
        b       exit

function semihost
        push    {lr}                    // in supervisor mode, svc may overwrite it
        svc     0x123456
        pop     {pc}

function call_on_stack
        push    {r4-r12, lr}
        mov     r3, sp
        sub     sp, r2, #8
        str     r3, [sp]
        .irp    n, 4, 5, 6, 7, 8, 9, 10, 11
        mov     r\n, #\n << 24
        .endr
        blx     r1
        cmp     r0, r0
        .irp    n, 4, 5, 6, 7, 8, 9, 10, 11
        cmpeq   r\n, #\n << 24
        .endr
        moveq   r0, #1
        movne   r0, #0
        ldr     sp, [sp]
        pop     {r4-r12, pc}

function count_beat
        ldr     r1, [r0]
        add     r1, r1, #1
        str     r1, [r0]
        .irp    n, 0, 1, 2, 3, 12
        mvns    r\n, #\n
        .endr
        bx      lr

// The counter always runs on an ARMv7 core, which has a cycle counter and a timer.
        .arch   armv7-a

function start_counting
        mov     r0, #1
        mcr     p15, 0, r0, c9, c12, 0
        mov     r0, #1 << 31
        mcr     p15, 0, r0, c9, c12, 1
        bx      lr

function read_count
        mrc     p15, 0, r0, c9, c13, 0
        bx      lr

function start_sampling
        ldr     r1, =text_start
        sub     r0, r0, r1
        mcr     p15, 0, r0, c13, c0, 4  // TPIDRPRW: from an instruction to its sample count
        adr     r0, vectors
        mcr     p15, 0, r0, c12, c0, 0
        cps     #0x12
        ldr     sp, =stack_top - 0x8000
        cps     #0x13
        mov     r0, #1
        mcr     p15, 0, r0, c14, c3, 0
        mcr     p15, 0, r0, c14, c3, 1
        cpsie   i
        bx      lr

        .balign 32
vectors:
        .rept   6
        b       fault
        .endr
        sub     lr, lr, #4
        push    {r0, r1, lr}
        mrc     p15, 0, r0, c13, c0, 4
        ldr     r1, [r0, lr]
        add     r1, r1, #1
        str     r1, [r0, lr]
        and     r1, r1, #15             // a varying period does not lock on to a loop
        add     r1, r1, #56
        mcr     p15, 0, r1, c14, c3, 0
        mov     r0, r0                  // nor does an odd length, as a tick is 16 instructions
        ldm     sp!, {r0, r1, pc}^

function stop_sampling
        cpsid   i
        bx      lr
