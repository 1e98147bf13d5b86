// armz's loops for 32-bit ARM, the twins of run_portably in tokens.h. ARMv5 calls those for words
// only with an aligned output.
#ifdef __ARM_ARCH_ISA_ARM

#include "decode/armz/armz_arm.inc"

// Bytes.

        start_loop piggy_armz_bytes
.Lbytes_token:
        take_head
        tst     word, #ARMZ_FIRST_LOW_TABLE << 6
        beq     .Lbytes_copy
        set_context word
        lsr     word, word, #12
        strb    word, [out], #1
        repeat_from .Lbytes_token
        b       .Lbytes_leave

.Lbytes_copy:
        lsrs    count, word, #24
        beq     .Lbytes_long_length
.Lbytes_distance:
        tst     word, #ARMZ_LAST_COPY << 6
        bne     .Lbytes_last_distance
        take_distance 0, .Lbytes_corrupt
.Lbytes_check_length:
        sub     temp, end, out
        subs    temp, temp, count
        blo     .Lbytes_corrupt
#ifdef __ARM_FEATURE_UNALIGNED
        // Whole rounds of 12 bytes, if they stay in the block. Each word is stored before the next
        // is loaded, so the source may be as near as 4 bytes.
        cmp     temp, #12
        cmphs   dist, #4
        blo     .Lbytes_one_by_one
1:      .rept 3
        ldr     word, [out, -dist]
        str     word, [out], #4
        .endr
        subs    count, count, #12
        bgt     1b
        add     out, out, count
        ldrb    word, [out, #-1]
        ldrb    word, [model, word]
        set_context word
        repeat_from .Lbytes_token
        b       .Lbytes_leave
#endif
.Lbytes_one_by_one:
        lsrs    count, count, #1
        ldrbcs  word, [out, -dist]
        strbcs  word, [out], #1
        beq     2f
1:      ldrb    word, [out, -dist]
        subs    count, count, #1
        strb    word, [out], #1
        ldrb    word, [out, -dist]
        strb    word, [out], #1
        bne     1b
2:      ldrb    word, [model, word]
        set_context word
        repeat_from .Lbytes_token
        b       .Lbytes_leave

.Lbytes_last_distance:
        ldr     temp, [sp, #OUT_START]
        cmp     out, temp
        bne     .Lbytes_check_length
        b       .Lbytes_corrupt

.Lbytes_long_length:
        take_long_length .Lbytes_distance
        finish_loop .Lbytes_leave, .Lbytes_corrupt
        .size   piggy_armz_bytes, . - piggy_armz_bytes

// Records. Their blocks start late enough for every near base, and for the first distance.

        start_loop piggy_armz_records
.Lrecords_token:
        take_head
        set_context word
        and     count, word, #KIND_MASK
        cmp     count, #ARMZ_FIRST_LOW_TABLE << 6
        blo     .Lrecords_copy
        look_further
        take_entry count, count, 6
        ands    list, word, #31 << ARMZ_RECORD_RAW_SHIFT
        bne     .Lrecords_raw_bits
.Lrecords_add_up:
        field   list, word, ARMZ_RECORD_WIDTH_SHIFT, 5
        asr     temp, word, #30
        add     count, count, temp, lsl list
        field   list, word, ARMZ_RECORD_BASE_SHIFT, 5
        subs    list, list, #1          // below 0 for no base, and 0 for the last distance
        moveq   list, dist
        ldrpl   temp, [out, -list, lsl #2]
        addpl   count, count, temp
        str     count, [out], #4
        repeat_from .Lrecords_token
        b       .Lrecords_leave

.Lrecords_raw_bits:
        lsr     list, list, #ARMZ_RECORD_RAW_SHIFT
        take_raw list
        add     count, count, window, lsl #8
        b       .Lrecords_add_up

.Lrecords_copy:
        lsrs    count, word, #24
        beq     .Lrecords_long_length
.Lrecords_check_length:
        sub     temp, end, out
        cmp     count, temp, lsr #2
        bhi     .Lrecords_corrupt
        and     list, word, #KIND_MASK
        cmp     list, #ARMZ_LAST_COPY << 6
        bhi     .Lrecords_zeros
        beq     .Lrecords_copy_words
        take_distance 2, .Lrecords_corrupt
.Lrecords_copy_words:
        ldr     word, [out, -dist, lsl #2]
        subs    count, count, #1
        str     word, [out], #4
        bne     .Lrecords_copy_words
        repeat_from .Lrecords_token
        b       .Lrecords_leave

.Lrecords_zeros:
        mov     word, #0
1:      subs    count, count, #2
        str     word, [out], #4
        strpl   word, [out], #4
        bgt     1b
        repeat_from .Lrecords_token
        b       .Lrecords_leave

.Lrecords_long_length:
        take_long_length .Lrecords_check_length
        finish_loop .Lrecords_leave, .Lrecords_corrupt
        .size   piggy_armz_records, . - piggy_armz_records

// ARM code. Every displacement has 24 bits, so the recent targets may have anything above those;
// they are kept as addresses in words.

// Replaces the low `bits` of `word` with those of `from`, which may change.
.macro insert from, bits
#if __ARM_ARCH >= 7
        bfi     word, \from, #0, #\bits
#else
        lsr     word, word, #\bits
        orr     word, word, \from, lsl #32 - \bits
        ror     word, word, #32 - \bits
#endif
.endm

// Stores `word`, whose byte of the context map is in `list`, and goes on with the copy or after it.
.macro finish_word
        str     word, [out], #4
        subs    count, count, #1
        bne     .Lcode_copy_word
        set_context list
        repeat_from .Lcode_token
        b       .Lcode_leave
.endm

        start_loop piggy_armz_code
        ldr     temp, [sp, #OUT_START]
        lsr     temp, temp, #2
        mov     jumps, #0
1:      str     temp, [sp, jumps, lsr #26]
        adds    jumps, jumps, #1 << 28
        bne     1b

.Lcode_token:
        take_head
        and     count, word, #KIND_MASK
        cmp     count, #ARMZ_FIRST_LOW_TABLE << 6
        blo     .Lcode_other_head
        set_context word
        look_further
        take_entry list, count, 6
        insert  list, 12
        str     word, [out], #4
        repeat_from .Lcode_token
        b       .Lcode_leave

.Lcode_other_head:
        cmp     count, #ARMZ_ESCAPE << 6
        beq     .Lcode_escape
        bhi     .Lcode_linked
        lsrs    count, word, #24
        beq     .Lcode_long_length
.Lcode_check_length:
        sub     temp, end, out
        cmp     count, temp, lsr #2
        bhi     .Lcode_corrupt
        tst     word, #ARMZ_LAST_COPY << 6
        bne     .Lcode_last_distance
        take_distance 2, .Lcode_corrupt
.Lcode_copy_word:
        ldr     word, [out, -dist, lsl #2]
        ldrb    list, [model, word, lsr #20]
        cmp     list, #ARMZ_KEEPS_TARGET
        bhs     .Lcode_copy_branch
        finish_word

.Lcode_copy_branch:
        cmp     list, #ARMZ_JUMPS
        bhs     .Lcode_copy_jump
        sub     temp, word, dist
        insert  temp, 24
        finish_word

.Lcode_copy_jump:
        tst     pos, pos
        bpl     .Lcode_corrupt
        add     temp, model, #ARMZ_TARGET_MAP + 256
        b       .Lcode_target

.Lcode_linked:
        bic     word, word, #ARMZ_LINKED << 6
.Lcode_literal_branch:
        mov     count, #1
        add     temp, model, #ARMZ_TARGET_MAP
.Lcode_target:
        ldrb    list, [temp, word, lsr #24]
        look
        lsl     temp, list, #9
        take_entry list, temp, 9
        tst     list, #ARMZ_RECENT | ARMZ_SAME | ARMZ_LISTED
        bne     .Lcode_known_target
        take_raw list
        asr     temp, list, #16
        add     window, window, temp, lsl list
.Lcode_set_displacement:
        insert  window, 24
        ldrb    list, [model, word, lsr #20]
        add     temp, word, out, lsr #2
        tst     list, #ARMZ_JUMPS
        addne   jumps, jumps, #1 << 28
        strne   temp, [sp, jumps, lsr #26]
        finish_word

.Lcode_known_target:
        sub     temp, jumps, list, lsl #28 - ARMZ_AGE_SHIFT
        ldr     window, [sp, temp, lsr #26]
        cmp     list, #ARMZ_SAME
        sub     window, window, out, lsr #2
        moveq   window, word
        bls     .Lcode_set_displacement
        look
        mov     temp, #ARMZ_CALLEE_TABLE << 9
        take_entry list, temp, 9
        ldr     temp, [sp, #OUT_START]
        sub     temp, out, temp
        sub     window, list, temp, lsr #2
        b       .Lcode_set_displacement

.Lcode_escape:
        and     count, word, #255 << 12
        bic     word, word, count
        look_further
        take_entry list, count, 12
        and     count, word, #63
        orr     word, word, list, lsl #12
        lsl     count, count, #9
        look
        take_entry list, count, 9
        insert  list, 12
        ldrb    list, [model, word, lsr #20]
        cmp     list, #ARMZ_KEEPS_TARGET
        bhs     .Lcode_literal_branch
        str     word, [out], #4
        set_context list
        repeat_from .Lcode_token
        b       .Lcode_leave

.Lcode_last_distance:
        ldr     temp, [sp, #OUT_START]
        cmp     out, temp
        bne     .Lcode_copy_word
        b       .Lcode_corrupt

.Lcode_long_length:
        take_long_length .Lcode_check_length
        finish_loop .Lcode_leave, .Lcode_corrupt
        .size   piggy_armz_code, . - piggy_armz_code

#endif
