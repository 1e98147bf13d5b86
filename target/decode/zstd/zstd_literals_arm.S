// Zstandard's Huffman-coded literals on ARMv6 and ARMv7. zstd_literals.h describes the data,
// and the caller works out how much is safe for the buffers.
//
// void piggy_zstd_decode_rounds(StreamPair*, const HuffmanTable*, size_t rounds)
// The twin of decode_rounds_portably. A load yields 25 bits, which is two codes.
#if defined(__arm__) && defined(__ARM_FEATURE_UNALIGNED)

        .syntax unified
        .arm

lengths .req    r1
rounds  .req    r2
top     .req    r3
used_a  .req    r4
used_b  .req    r5
out_a   .req    r6
out_b   .req    r7
bits_a  .req    r8
bits_b  .req    r9
size_a  .req    r10
size_b  .req    r11
byte_a  .req    r12
byte_b  .req    lr
symbols .req    r0

.macro  one_literal_each shift
        ldrb    size_a, [lengths, bits_a, lsr #21]
        ldrb    size_b, [lengths, bits_b, lsr #21]
        ldrb    byte_a, [symbols, bits_a, lsr #21]
        ldrb    byte_b, [symbols, bits_b, lsr #21]
        add     used_a, used_a, size_a
        add     used_b, used_b, size_b
    .if \shift
        lsl     bits_a, bits_a, size_a
        lsl     bits_b, bits_b, size_b
    .endif
        strb    byte_a, [out_a], #1
        strb    byte_b, [out_b], #1
.endm

        .section .text.piggy_zstd_decode_rounds, "ax", %progbits
        .global piggy_zstd_decode_rounds
        .hidden piggy_zstd_decode_rounds
        .type   piggy_zstd_decode_rounds, %function
        .balign 4
piggy_zstd_decode_rounds:
        push    {r0, r4-r11, lr}
        ldm     r0, {top, used_a, used_b, out_a, out_b}
        add     symbols, lengths, #2048
.Lround:
    .rept 2
        ldr     bits_a, [top, -used_a, lsr #3]
        ldr     bits_b, [top, -used_b, lsr #3]
        and     size_a, used_a, #7
        and     size_b, used_b, #7
        lsl     bits_a, bits_a, size_a
        lsl     bits_b, bits_b, size_b
        one_literal_each shift=1
        one_literal_each shift=0
    .endr
        subs    rounds, rounds, #1
        bne     .Lround
        ldr     r0, [sp]
        stm     r0, {top, used_a, used_b, out_a, out_b}
        pop     {r0, r4-r11, pc}
        .size   piggy_zstd_decode_rounds, . - piggy_zstd_decode_rounds

#endif
