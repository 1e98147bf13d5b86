// The sections and relocations that a compiler seldom makes.
        .syntax unified
        .global _start
        .type   _start, %function
_start: bl      in_thumb
        b       in_thumb
        blx     far
        movw    r0, #:lower16:constant
        movt    r0, #:upper16:constant - .
        .reloc  ., R_ARM_V4BX, _start
        bx      lr
        .word   constant(target1), constant(target2), constant(got), constant(gotoff)
        .word   constant(prel31), local(tpoff)
        .hword  small
        .byte   small, 0

        .section .text.thumb, "axG", %progbits, in_thumb, comdat
        .thumb
        .weak   in_thumb
        .thumb_func
in_thumb:
        .fnstart
        beq.w   _start
        b.w     far
        bl      helper
        .cantunwind
        .fnend

        .section .rodata.cst4, "aM", %progbits, 4
constant:
        .word   7, 7
        .section .tdata, "awT"
local:  .word   1
        .section .note.fuzz, "a", %note
        .word   0, 0, 1
        .section .gnu.warning.helper
        .asciz  "helper is old"

        .section .far, "ax"
        .arm
        .global far
        .type   far, %function
far:    b       _start
        .weak   small
