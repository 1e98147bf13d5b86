// Entry and low-level routines of the runner and the counter, for AArch64.

.macro  function name
        .section .text.\name, "ax"
        .global \name
        .type   \name, %function
        .balign 4
\name:
.endm

function _start
        ldr     x0, =stack_top
        mov     sp, x0
        bl      program_main
exit:   mov     w1, w0
        ldr     x0, =0x20026            // "the application exits", with the status in x1
        stp     x0, x1, [sp, #-16]!
        mov     x1, sp
        mov     x0, #0x20
        hlt     0xf000
fault:  mov     x0, #99
        b       exit

function semihost
        hlt     0xf000
        ret

function call_on_stack
        stp     x29, x30, [sp, #-96]!
        stp     x19, x20, [sp, #16]
        stp     x21, x22, [sp, #32]
        stp     x23, x24, [sp, #48]
        stp     x25, x26, [sp, #64]
        stp     x27, x28, [sp, #80]
        mov     x3, sp
        sub     sp, x2, #16
        str     x3, [sp]
        .irp    n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29
        mov     x\n, #\n
        .endr
        blr     x1
        cmp     x0, x0
        .irp    n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29
        ccmp    x\n, #\n, #0, eq
        .endr
        cset    w0, eq
        ldr     x3, [sp]
        mov     sp, x3
        ldp     x19, x20, [sp, #16]
        ldp     x21, x22, [sp, #32]
        ldp     x23, x24, [sp, #48]
        ldp     x25, x26, [sp, #64]
        ldp     x27, x28, [sp, #80]
        ldp     x29, x30, [sp], #96
        ret

function count_beat
        ldr     w1, [x0]
        adds    w1, w1, #1
        str     w1, [x0]
        .irp    n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18
        mov     x\n, #-1
        .endr
        ret

function start_counting
        adr     x0, vectors
        msr     vbar_el1, x0
        mov     x0, #1
        msr     pmcr_el0, x0
        mov     x0, #1 << 31
        msr     pmcntenset_el0, x0
        ret

function read_count
        mrs     x0, pmccntr_el0
        ret

function start_sampling
        ldr     x1, =text_start
        sub     x0, x0, x1
        msr     tpidr_el1, x0           // from an instruction to its sample count
        adr     x0, vectors
        msr     vbar_el1, x0
        mov     x0, #1
        msr     cntv_tval_el0, x0
        msr     cntv_ctl_el0, x0
        msr     daifclr, #2
        ret

function stop_sampling
        msr     daifset, #2
        ret

        .section .text.vectors, "ax"
        .balign 2048
vectors:
        .skip   0x200
        b       fault
        .balign 0x80
        stp     x0, x1, [sp, #-16]!
        mrs     x0, tpidr_el1
        mrs     x1, elr_el1
        add     x0, x0, x1
        ldr     w1, [x0]
        add     w1, w1, #1
        str     w1, [x0]
        and     w1, w1, #15             // a varying period does not lock on to a loop
        add     w1, w1, #56
        msr     cntv_tval_el0, x1
        ldp     x0, x1, [sp], #16
        nop                             // nor does an odd length, as a tick is 16 instructions
        eret
