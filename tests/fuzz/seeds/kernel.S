// What piggy looks for in a kernel, and little else.
        .section .head.text, "ax"
        .global stext
stext:
#ifdef __aarch64__
        .ascii  "MZ\0\x91"
        b       start
        .quad   0, 0x10000, 10, 0, 0, 0
        .ascii  "ARM\x64"
        .word   pe - stext
pe:     .ascii  "PE\0\0"
        .hword  0xaa64, 1
        .word   0, 0, 0
        .hword  sections - optional, 0x206
optional:
        .hword  0x20b
        .space  106
        .word   6
        .space  48
sections:
        .ascii  ".text\0\0\0"
        .word   16, start - stext, 16, start - stext, 0, 0, 0, 0x60000020 // code
start:  adrp    x0, banner
#else
start:  add     r8, r8, pc
        sub     r8, r8, #0x8000
#endif
        .rept   16
        bl      start
        .endr

        .section .rodata
banner: .asciz  "Linux version 6.1.0 (fuzz)"
        .ascii  "armv7\0v7\0"

        .data
        .word   1

        .bss
        .space  4096
