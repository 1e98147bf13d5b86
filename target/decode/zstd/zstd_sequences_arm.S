// Reading Zstandard's sequences on 32-bit ARM. zstd_sequences.h describes the data,
// and the caller works out how much is safe for the buffers.
//
// void piggy_zstd_read_batch(SequenceReader*, const State* states, Sequence* first)
// The twin of read_batch_portably. The batch ends where the states begin.
#ifdef __arm__

        .syntax unified
        .arm

states   .req   r1
next     .req   r2
stream   .req   r3
left     .req   r4
state_ll .req   r5
state_of .req   r6
state_ml .req   r7
position .req   r8
taken    .req   r9
offset   .req   r0      // a Sequence is offset, lit_len, match_len, in rising registers
lit_len  .req   r10
match_len .req  r11
ones     .req   r12
sum      .req   lr

        .equ    SLOW_FLAGS, 3 << 16
        .equ    BASE_SHIFT, 21
        .equ    LITERAL_LENGTHS, -2048  // from the states
        .equ    MATCH_LENGTHS, -1792

// start_fetch and finish_fetch put the bits from `left` upwards in \word. Other work goes between
// them, to hide the load.
#ifdef __ARM_FEATURE_UNALIGNED

.macro  start_fetch word
        ldr     \word, [stream, left, asr #3]
.endm

.macro  finish_fetch word, scratch
        and     \scratch, left, #7
        lsr     \word, \word, \scratch
.endm

.macro  value_of value, state
        uxtb    \value, \state, ror #8
.endm

#else   // `stream` is aligned, and two words give all 32 bits.

.macro  start_fetch word
        bic     \word, left, #31
.endm

.macro  finish_fetch word, scratch
        add     \scratch, stream, \word, asr #3
        ldr     \word, [\scratch]
        ldr     \scratch, [\scratch, #4]
        and     ones, left, #31
        lsr     \word, \word, ones
        rsb     ones, ones, #32
        orr     \word, \word, \scratch, lsl ones
        mvn     ones, #0
.endm

.macro  value_of value, state
        and     \value, \state, #0xff00
        lsr     \value, \value, #8
.endm

#endif

// Takes \count bits, which become the low bits of \word. \count may be either of the others.
.macro  skip word, count, scratch
        sub     left, left, \count
        start_fetch \word
        finish_fetch \word, \scratch
.endm

// Moves \state on by the low bits of \word.
.macro  advance state, word, scratch, shift=1
        bic     \scratch, \word, ones, lsl \state
    .if \shift
        lsr     \word, \word, \state
    .endif
        add     \scratch, \scratch, \state, lsr #BASE_SHIFT
        ldr     \state, [states, \scratch, lsl #2]
.endm

.macro  emit_sequence
        add     position, position, lit_len
        add     taken, taken, lit_len
        stm     next!, {offset, lit_len, match_len}
        pld     [position, -offset]
        add     position, position, match_len
.endm

.macro  look_up_range state, list
        and     sum, \state, #0xff00
        add     sum, states, sum, lsr #6
        ldr     sum, [sum, #\list]
.endm

// Reads a length that may have extra bits. There is no register to keep its range in meanwhile.
.macro  slow_length length, state, list
        look_up_range \state, \list
        and     sum, sum, #0xff
        skip    \length, sum, sum
        look_up_range \state, \list
        bic     \length, \length, ones, lsl sum
        add     \length, \length, sum, lsr #8
.endm

        .section .text.piggy_zstd_read_batch, "ax", %progbits
        .global piggy_zstd_read_batch
        .hidden piggy_zstd_read_batch
        .type   piggy_zstd_read_batch, %function
        .balign 4
piggy_zstd_read_batch:
        push    {r0, r4-r11, lr}
        ldr     stream, [r0], #8
        ldm     r0, {left, state_ll, state_of, state_ml, position, taken}
#ifndef __ARM_FEATURE_UNALIGNED
        and     sum, stream, #3
        sub     stream, stream, sum
        add     left, left, sum, lsl #3
#endif
        mvn     ones, #0
.Lread:
        add     sum, state_of, state_ml
        value_of lit_len, state_of
        add     sum, sum, state_ll
        tst     sum, #SLOW_FLAGS
        bne     .Lread_slow
        sub     left, left, lit_len
        start_fetch offset
        and     sum, sum, #0xff
        finish_fetch offset, match_len
        value_of match_len, state_ml
        bic     offset, offset, ones, lsl lit_len
        sub     offset, offset, ones, lsl lit_len       // adds the leading 1
        value_of lit_len, state_ll
        sub     left, left, sum
        start_fetch sum
        emit_sequence
        finish_fetch sum, offset
        advance state_of, sum, offset
        advance state_ml, sum, lit_len
        advance state_ll, sum, match_len, shift=0
        cmp     next, states
        bne     .Lread
.Lread_done:
        ldr     r0, [sp]
#ifndef __ARM_FEATURE_UNALIGNED
        ldr     sum, [r0]
        and     sum, sum, #3
        sub     left, left, sum, lsl #3
#endif
        add     r0, r0, #8
        stm     r0, {left, state_ll, state_of, state_ml, position, taken}
        pop     {r0, r4-r11, pc}

.Lread_slow:
        skip    offset, lit_len, match_len
#ifdef __ARM_FEATURE_UNALIGNED
        // The offset may have 31 bits, so the byte above the word tops it up.
        add     sum, stream, left, asr #3
        ldrb    sum, [sum, #4]
        rsb     match_len, match_len, #32
        orr     offset, offset, sum, lsl match_len
#endif
        bic     offset, offset, ones, lsl lit_len
        sub     offset, offset, ones, lsl lit_len
        slow_length match_len, state_ml, MATCH_LENGTHS
        slow_length lit_len, state_ll, LITERAL_LENGTHS
        emit_sequence
        and     offset, state_ll, #0xff
        skip    sum, offset, offset
        advance state_ll, sum, offset, shift=0
        add     offset, state_of, state_ml
        and     offset, offset, #0xff
        skip    sum, offset, offset
        advance state_of, sum, offset
        advance state_ml, sum, offset, shift=0
        cmp     next, states
        bne     .Lread
        b       .Lread_done
        .size   piggy_zstd_read_batch, . - piggy_zstd_read_batch

#endif
