// Zstandard's three inner loops for ARMv6 and ARMv7, with unaligned access on.
//
// Each has a portable twin that describes its data. None checks a buffer: the callers work out
// beforehand how much is safe.
#if defined(__arm__) && defined(__ARM_FEATURE_UNALIGNED)

        .syntax unified
        .arm

.macro  function name
        .section .text.\name, "ax", %progbits
        .global \name
        .hidden \name
        .type   \name, %function
        .balign 4
\name:
.endm

// void piggy_zstd_decode_rounds(StreamPair*, const HuffmanTable*, size_t rounds)
// The twin of decode_rounds_portably. A load yields 25 bits, which is two codes.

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

function piggy_zstd_decode_rounds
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

// void piggy_zstd_read_batch(SequenceReader*, const State* states, Sequence* first)
// The twin of read_batch_portably. The batch ends where the states begin.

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

// Takes \count bits, which become the low bits of \word. \scratch may be \count.
.macro  skip word, count, scratch
        sub     left, left, \count
        ldr     \word, [stream, left, asr #3]
        and     \scratch, left, #7
        lsr     \word, \word, \scratch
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

// Reads a length that may have extra bits. Borrows `sum` and `ones`.
.macro  slow_length length, state, list
        and     sum, \state, #0xff00
        add     sum, states, sum, lsr #6
        ldr     sum, [sum, #\list]
        and     ones, sum, #0xff
        skip    \length, ones, ones
        mvn     ones, #0
        bic     \length, \length, ones, lsl sum
        add     \length, \length, sum, lsr #8
.endm

function piggy_zstd_read_batch
        push    {r0, r4-r11, lr}
        ldr     stream, [r0], #8
        ldm     r0, {left, state_ll, state_of, state_ml, position, taken}
        mvn     ones, #0
.Lread:
        add     sum, state_of, state_ml
        uxtb    lit_len, state_of, ror #8
        add     sum, sum, state_ll
        tst     sum, #SLOW_FLAGS
        bne     .Lread_slow
        skip    offset, lit_len, match_len
        and     sum, sum, #0xff
        uxtb    match_len, state_ml, ror #8
        bic     offset, offset, ones, lsl lit_len
        sub     offset, offset, ones, lsl lit_len       // adds the leading 1
        uxtb    lit_len, state_ll, ror #8
        sub     left, left, sum
        ldr     sum, [stream, left, asr #3]
        emit_sequence
        and     offset, left, #7
        lsr     sum, sum, offset
        advance state_of, sum, offset
        advance state_ml, sum, lit_len
        advance state_ll, sum, match_len, shift=0
        cmp     next, states
        bne     .Lread
.Lread_done:
        ldr     r0, [sp]
        add     r0, r0, #8
        stm     r0, {left, state_ll, state_of, state_ml, position, taken}
        pop     {r0, r4-r11, pc}

.Lread_slow:
        // The offset may have 31 bits, so the byte above the word tops it up.
        sub     left, left, lit_len
        add     sum, stream, left, asr #3
        ldr     offset, [sum]
        and     match_len, left, #7
        cmp     lit_len, #25
        lsr     offset, offset, match_len
        bhi     .Lhuge_offset
.Lhave_offset:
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

.Lhuge_offset:
        ldrb    sum, [sum, #4]
        rsb     match_len, match_len, #32
        orr     offset, offset, sum, lsl match_len
        b       .Lhave_offset
        .size   piggy_zstd_read_batch, . - piggy_zstd_read_batch

// bool piggy_zstd_copy_batch(Copier*, const Sequence* first)
// The twin of copy_batch_portably<false>. An offset value of 0 ends the batch.

sequence .req   r1
out      .req   r2
literals .req   r3
recent0  .req   r4
recent1  .req   r5
recent2  .req   r6
oldest   .req   r7
from     .req   r8
word0    .req   r9
word1    .req   r12
to       .req   lr

.macro  copy_eight to, from, at
        ldr     word0, [\from, #\at]
        ldr     word1, [\from, #\at + 4]
        str     word0, [\to, #\at]
        str     word1, [\to, #\at + 4]
.endm

function piggy_zstd_copy_batch
        push    {r0, r4-r11, lr}
        ldm     r0, {out, literals, recent0, recent1, recent2, oldest}
        mov     match_len, #0
        b       .Lcopied

.Lnew_offset:
        mov     recent2, recent1
.Lsecond_offset:
        mov     recent1, recent0
        mov     recent0, offset
.Lsame_offset:
        ldr     word0, [literals]
        cmp     lit_len, #4
        str     word0, [out]
        bhi     .Lmore_literals
.Lliterals_copied:
        add     out, out, lit_len
        add     literals, literals, lit_len
        subs    from, out, recent0
        cmphs   from, oldest
        cmphs   recent0, #8
        blo     .Lnear_or_outside
        copy_eight out, from, 0
        copy_eight out, from, 8
        cmp     match_len, #16
        bhi     .Llong_match
.Lcopied:
        add     out, out, match_len
        ldm     sequence!, {offset, lit_len, match_len}
        subs    offset, offset, #3
        bhi     .Lnew_offset

        // The value was 1, 2 or 3, and means one more after no literals; or it was the end mark.
        adds    offset, offset, #2
        bmi     .Lbatch_copied
        cmp     lit_len, #0
        addeq   offset, offset, #1
        cmp     offset, #1
        blo     .Lsame_offset
        moveq   offset, recent1
        beq     .Lsecond_offset
        cmp     offset, #2
        moveq   offset, recent2
        subne   offset, recent0, #1
        b       .Lnew_offset

.Lmore_literals:
        copy_eight out, literals, 4
        cmp     lit_len, #12
        bls     .Lliterals_copied
        mov     from, literals
        mov     to, out
        sub     offset, lit_len, #12
1:      copy_eight to, from, 12
        copy_eight to, from, 20
        add     from, from, #16
        add     to, to, #16
        subs    offset, offset, #16
        bgt     1b
        b       .Lliterals_copied

.Llong_match:
        mov     to, out
        sub     offset, match_len, #16
1:      ldr     word0, [from, #16]!
        ldr     word1, [from, #4]
        str     word0, [to, #16]!
        str     word1, [to, #4]
        copy_eight to, from, 8
        subs    offset, offset, #16
        bgt     1b
        b       .Lcopied

.Lnear_or_outside:
        sub     word0, out, oldest
        sub     word1, recent0, #1
        cmp     word1, word0
        movhs   r0, #0
        bhs     .Lreturn
        mov     to, out
        mov     offset, match_len
        cmp     recent0, #1
        beq     .Lrepeat_byte
        cmp     recent0, #4
        beq     .Lrepeat_word
        bhi     .Lwordwise
1:      ldrb    word0, [from], #1
        ldrb    word1, [from], #1
        subs    offset, offset, #2
        strb    word0, [to], #1
        strb    word1, [to], #1
        bgt     1b
        b       .Lcopied

.Lwordwise:
        ldr     word0, [from], #4
        subs    offset, offset, #4
        str     word0, [to], #4
        bgt     .Lwordwise
        b       .Lcopied

.Lrepeat_word:
        ldr     word0, [from]
        b       .Lfill
.Lrepeat_byte:
        ldrb    word0, [from]
        orr     word0, word0, word0, lsl #8
        orr     word0, word0, word0, lsl #16
.Lfill:
    .rept 4
        str     word0, [to], #4
    .endr
        subs    offset, offset, #16
        bgt     .Lfill
        b       .Lcopied

.Lbatch_copied:
        ldr     r0, [sp]
        stm     r0, {out, literals, recent0, recent1, recent2}
        mov     r0, #1
.Lreturn:
        pop     {r1, r4-r11, pc}
        .size   piggy_zstd_copy_batch, . - piggy_zstd_copy_batch

#endif
