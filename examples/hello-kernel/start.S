// The first instructions of the kernel. The loader has left the MMU off and a device tree in r2.
// Like Linux, it is linked at 0xc0008000 but starts wherever RAM is, so every address that it uses
// is relative to pc.
        .arch   armv7-a
        .arch_extension virt
        .section .head.text, "ax"
        .global stext
stext:
        ldr     r0, 2f
1:      add     sp, pc, r0
        adr     r0, stext
        mov     r1, r2
        bl      start_kernel
        ldr     r0, =0x84000008         // PSCI: power off
        hvc     #0
        b       .
2:      .word   stack_top - (1b + 8)

        .bss
        .balign 8
        .space  4096
stack_top:
