// The outline of a zImage with the kernel's own stub.
start:  .rept   8
        nop
        .endr
        b       entry
        .word   0x016f2818, 0, end - start, 0x04030201, 0x45454545, table - start
table:  .word   6, 0x5a534c4b, size - start, 4096, 0x8000, 0x10000, 0
entry:  mov     r0, pc
        and     r0, r0, #0xf8000000
        add     r4, r0, #0x8000
        ldr     lr, [r6]
        sub     r0, r4, #0x8000
        .incbin "Image.gzip"
        .set    size, . - 4
        .balign 8
end:
