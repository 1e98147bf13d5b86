// Carrying out Zstandard's sequences on 32-bit ARM. zstd_copy.h describes the data,
// and the caller works out how much is safe for the buffers.
//
// bool piggy_zstd_copy_batch(Copier*, const Sequence* first)
// The twin of copy_batch_portably<false>. An offset value of 0 ends the batch.
#ifdef __arm__

        .syntax unified
        .arm

offset   .req   r0      // a Sequence is offset, lit_len, match_len, in rising registers
lit_len  .req   r10
match_len .req  r11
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

// Each kind of CPU has two macros. copy_sequence is the common case, and ends at .Lcopied;
// rare_copies is what it branches to.
#ifdef __ARM_FEATURE_UNALIGNED

.macro  copy_eight to, from, at
        ldr     word0, [\from, #\at]
        ldr     word1, [\from, #\at + 4]
        str     word0, [\to, #\at]
        str     word1, [\to, #\at + 4]
.endm

.macro  copy_sequence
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
.endm

.macro  rare_copies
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
        bhs     .Loutside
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
.endm

#else

.macro  copy_two to, from, at
        ldrb    word0, [\from, #\at]
        ldrb    word1, [\from, #\at + 1]
        strb    word0, [\to, #\at]
        strb    word1, [\to, #\at + 1]
.endm

.macro  copy_sequence
        copy_two out, literals, 0
        cmp     lit_len, #2
        bhi     .Lmore_literals
.Lliterals_copied:
        add     out, out, lit_len
        add     literals, literals, lit_len
        subs    from, out, recent0
        cmphs   from, oldest
        cmphs   recent0, #2
        blo     .Lrun_or_outside
        copy_two out, from, 0
        copy_two out, from, 2
        subs    offset, match_len, #4
        bhi     .Llong_match
.endm

.macro  rare_copies
.Lmore_literals:
        mov     from, literals
        mov     to, out
        sub     offset, lit_len, #2
1:      ldrb    word0, [from, #2]!
        ldrb    word1, [from, #1]
        subs    offset, offset, #2
        strb    word0, [to, #2]!
        strb    word1, [to, #1]
        bgt     1b
        b       .Lliterals_copied

// Most offsets in ARM code are whole words, so after four bytes both sides can be aligned.
.Llong_match:
        tst     recent0, #3
        bne     .Lbytewise
        bic     to, out, #3
        bic     from, from, #3
        add     offset, out, offset
1:      ldr     word0, [from, #4]
        str     word0, [to, #4]
        ldr     word0, [from, #8]!
        str     word0, [to, #8]!
        cmp     to, offset
        blo     1b
        b       .Lcopied

.Lbytewise:
        mov     to, out
1:      ldrb    word0, [from, #4]!
        ldrb    word1, [from, #1]
        strb    word0, [to, #4]!
        strb    word1, [to, #1]
        copy_two to, from, 2
        subs    offset, offset, #4
        bgt     1b
        b       .Lcopied

.Lrun_or_outside:
        sub     word0, out, oldest
        sub     word1, recent0, #1
        cmp     word1, word0
        bhs     .Loutside
        ldrb    word0, [from]
        strb    word0, [out]
        strb    word0, [out, #1]
        strb    word0, [out, #2]
        orr     word0, word0, word0, lsl #8
        orr     word0, word0, word0, lsl #16
        mov     word1, word0
        add     to, out, #3
        bic     to, to, #3
        add     offset, out, match_len
1:      stm     to!, {word0, word1}
        stm     to!, {word0, word1}
        cmp     to, offset
        blo     1b
        b       .Lcopied
.endm

#endif

        .section .text.piggy_zstd_copy_batch, "ax", %progbits
        .global piggy_zstd_copy_batch
        .hidden piggy_zstd_copy_batch
        .type   piggy_zstd_copy_batch, %function
        .balign 4
piggy_zstd_copy_batch:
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
        copy_sequence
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

        rare_copies

.Loutside:
        mov     r0, #0
        b       .Lreturn
.Lbatch_copied:
        ldr     r0, [sp]
        stm     r0, {out, literals, recent0, recent1, recent2}
        mov     r0, #1
.Lreturn:
        pop     {r1, r4-r11, pc}
        .size   piggy_zstd_copy_batch, . - piggy_zstd_copy_batch

#endif
