// armz's loops for arm64, the twins of run_portably in tokens.h; layout.h has the entries.
//
// One look gives 57 bits. They hold a head with its fields or its distance, or a whole target.
#ifdef __aarch64__

#include "decode/armz/layout.h"

.macro name alias, number
        \alias .req x\number
        w\alias .req w\number
.endm

        name    block, 0
        name    bound, 1
        name    pos, 2
        name    out, 3
        name    end, 4
        name    model, 5
        name    start, 6
        name    context, 7              // the next head table, in its low six bits
        name    window, 8               // the next bits
        name    temp, 9
        name    list, 10                // these two are a root, and else free
        name    control, 11
        name    word, 12
        name    dist, 13                // the last distance, in bytes, negated
        name    count, 14
        name    heads, 15
        name    jumps, 16
        name    value, 17

#define RECENT_TARGETS_SIZE 64
#define KIND_MASK (63 << 6)

.macro look
        asr     temp, pos, #3
        ldr     window, [bound, temp]
        and     temp, pos, #7
        lsr     window, window, temp
.endm

// `temp` holds the number of one of the tables at `tables`, shifted left by 6.
.macro take_last_entry to, tables=model
        bfxil   temp, window, #0, #6
        add     temp, \tables, temp, lsl #3
        ldp     wlist, wcontrol, [temp]
        and     wtemp, wwindow, wcontrol, lsr #16
        add     list, list, temp, lsr #4
        ldr     \to, [model, list]
        add     pos, pos, wcontrol, uxtb
.endm

// The same, where more is taken from this window.
.macro take_entry to, tables=model
        take_last_entry \to, \tables
        lsr     window, window, control
.endm

.macro take_head
        look
        ubfiz   temp, context, #6, #6
        take_entry wcontext, heads
.endm

// As many raw bits as the low byte of `width` says. It is the last use of the window.
.macro take_raw to, width
        mov     wtemp, #-1
        lsl     wtemp, wtemp, \width
        bic     \to, wwindow, wtemp
        add     pos, pos, \width, uxtb
.endm

// Takes a length that the head left open, and goes back.
.macro take_long_length back
        and     wlist, wwindow, #15
        lsr     window, window, #4
        add     pos, pos, #4
        take_raw wcount, wlist
        sub     wcount, wcount, wtemp
        add     wcount, wcount, #63
        look
        b       \back
.endm

// For the copy whose head is in `context`. `log_unit` is 0 for bytes, and 2 for words.
.macro take_distance log_unit
        ubfx    temp, context, #6, #14
        take_entry wword
        take_raw wdist, wword
        add     wdist, wdist, wword, lsr #8
        neg     dist, dist, lsl #\log_unit
.endm

// Leaves in `value` the room that the block has after the copy.
.macro check_copy log_unit, corrupt
        sub     temp, out, start
        sub     value, end, out
        subs    value, value, count, lsl #\log_unit
        ccmn    temp, dist, #0, hs
        b.lo    \corrupt
.endm

// Goes on while both `out` is below the end and the position is negative.
.macro repeat_from token, leave
        cmp     out, end
        ccmp    pos, #0, #0, lo
        b.mi    \token
        b       \leave
.endm

// bool NAME(Block* block)
.macro start_loop function, log_unit
        .section .text.\function, "ax", %progbits
        .global \function
        .hidden \function
        .type   \function, %function
        .balign 16
\function:
        ldr     bound, [block]
        ldrsw   pos, [block, #8]
        ldp     out, end, [block, #16]
        ldp     model, start, [block, #32]
        sub     heads, model, #ARMZ_HEAD_TABLES << ARMZ_TABLE_SHIFT
        mov     context, #0
        mov     dist, #-(1 << \log_unit)
.endm

.macro finish_loop leave, corrupt, frame=0
\corrupt:
        add     end, out, #1
\leave:
        add     sp, sp, #\frame
        str     wpos, [block, #8]
        cmp     out, end
        cset    w0, eq
        ret
.endm

// Bytes.

        start_loop piggy_armz_bytes, 0
.Lbytes_token:
        take_head
        tbz     context, #10, .Lbytes_copy      // a literal has ARMZ_FIRST_LOW_TABLE
        lsr     wword, wcontext, #12
        strb    wword, [out], #1
        repeat_from .Lbytes_token, .Lbytes_leave

.Lbytes_copy:
        lsr     wcount, wcontext, #24
        cbz     count, .Lbytes_long_length
.Lbytes_distance:
        tbnz    context, #6, 1f                 // ARMZ_LAST_COPY
        take_distance 0
1:      check_copy 0, .Lbytes_corrupt
        // Whole rounds of 16 bytes, if they stay in the block and the source is 8 bytes back.
        cmp     value, #16
        ccmn    dist, #7, #2, hs
        b.hs    .Lbytes_one_by_one
1:      .rept 2
        ldr     word, [out, dist]
        str     word, [out], #8
        .endr
        subs    count, count, #16
        b.gt    1b
        add     out, out, count
        ldurb   wword, [out, #-1]
        ldrb    wcontext, [model, word]
        repeat_from .Lbytes_token, .Lbytes_leave

.Lbytes_one_by_one:
        ldrb    wword, [out, dist]
        subs    count, count, #1
        strb    wword, [out], #1
        b.ne    .Lbytes_one_by_one
        ldrb    wcontext, [model, word]
        repeat_from .Lbytes_token, .Lbytes_leave

.Lbytes_long_length:
        take_long_length .Lbytes_distance
        finish_loop .Lbytes_leave, .Lbytes_corrupt
        .size   piggy_armz_bytes, . - piggy_armz_bytes

// Records. Their blocks start late enough for every near base, and for the first distance.

        start_loop piggy_armz_records, 2
.Lrecords_token:
        take_head
        and     temp, context, #KIND_MASK
        cmp     temp, #ARMZ_FIRST_LOW_TABLE << 6
        b.lo    .Lrecords_copy
        take_entry wword
        ubfx    wlist, wcontext, #ARMZ_RECORD_RAW_SHIFT, #5
        take_raw wvalue, wlist
        add     wword, wword, wvalue, lsl #8
        lsr     wlist, wcontext, #ARMZ_RECORD_WIDTH_SHIFT
        asr     wtemp, wcontext, #30
        lsl     wtemp, wtemp, wlist
        add     wword, wword, wtemp
        ubfx    list, context, #ARMZ_RECORD_BASE_SHIFT, #5
        subs    list, list, #1                  // below 0 for no base, and 0 for the last distance
        neg     list, list, lsl #2
        csel    list, list, dist, gt
        ldr     wtemp, [out, list]
        csel    wtemp, wtemp, wzr, ge
        add     wword, wword, wtemp
        str     wword, [out], #4
        repeat_from .Lrecords_token, .Lrecords_leave

.Lrecords_copy:
        lsr     wcount, wcontext, #24
        cbz     count, .Lrecords_long_length
.Lrecords_distance:
        tst     context, #(ARMZ_LAST_COPY | ARMZ_ZEROS) << 6
        b.ne    1f
        take_distance 2
1:      check_copy 2, .Lrecords_corrupt
        tbnz    context, #7, .Lrecords_zeros    // ARMZ_ZEROS
1:      ldr     wword, [out, dist]
        subs    count, count, #1
        str     wword, [out], #4
        b.ne    1b
        repeat_from .Lrecords_token, .Lrecords_leave

.Lrecords_zeros:
        str     wzr, [out]
        add     out, out, count, lsl #2
        ands    count, count, #~1
        b.eq    2f
        sub     temp, out, count, lsl #2
1:      subs    count, count, #2
        str     xzr, [temp], #8
        b.ne    1b
2:      repeat_from .Lrecords_token, .Lrecords_leave

.Lrecords_long_length:
        take_long_length .Lrecords_distance
        finish_loop .Lrecords_leave, .Lrecords_corrupt
        .size   piggy_armz_records, . - piggy_armz_records

// arm64 code. Of the instructions with a target, only ADRP has bit 26 clear, and only B and BL have
// bits 29 and 30 clear besides.

// Stores `word`, and goes on with the copy or after it.
.macro finish_word
        str     wword, [out], #4
        subs    count, count, #1
        b.ne    .Lcode_copy_word
        repeat_from .Lcode_token, .Lcode_leave
.endm

.macro look_up
        lsr     wtemp, wword, #22
        ldrb    wcontext, [model, temp]
.endm

.macro page_displacement
        ubfx    wvalue, wword, #29, #2
        lsr     wtemp, wword, #5
        orr     wvalue, wvalue, wtemp, lsl #2
.endm

// Takes a symbol for the instruction whose top byte, without displacement, is in `temp`, in the map
// at `value`. Unless it goes to `known`, it leaves the displacement in `value`.
.macro take_target known
        ldrb    wlist, [value, temp]
        look
        lsl     temp, list, #6
        take_entry wvalue
        tst     wvalue, #ARMZ_RECENT | ARMZ_SAME | ARMZ_LISTED
        b.ne    \known
        take_raw wlist, wvalue
        asr     wtemp, wvalue, #16
        lsl     wvalue, wtemp, wvalue
        add     wvalue, wvalue, wlist
.endm

// For an entry in `value` that is no step: goes to `same`, or else to `done` with the displacement
// in `value`. `log_origin` turns an offset into what displacements count from.
.macro take_known_target table, log_origin, same, done
        cmp     wvalue, #ARMZ_SAME
        b.eq    \same
        b.hi    1f
        sub     wtemp, wjumps, wvalue, lsr #ARMZ_AGE_SHIFT
        and     temp, temp, #15
        ldr     wvalue, [sp, temp, lsl #2]
        b       2f
1:      mov     temp, #\table << 6
        take_last_entry wvalue
2:      sub     temp, out, start
        sub     wvalue, wvalue, wtemp, lsr #\log_origin
        b       \done
.endm

        start_loop piggy_armz_code, 2
        .rept RECENT_TARGETS_SIZE / 16
        stp     xzr, xzr, [sp, #-16]!
        .endr
        mov     jumps, #0

.Lcode_token:
        take_head
        and     temp, context, #KIND_MASK
        cmp     temp, #ARMZ_FIRST_LOW_TABLE << 6
        b.lo    .Lcode_other_head
        take_last_entry wvalue
        ror     wword, wcontext, #22
        bfi     wword, wvalue, #10, #12
        str     wword, [out], #4
        repeat_from .Lcode_token, .Lcode_leave

.Lcode_other_head:
        cmp     temp, #ARMZ_ESCAPE << 6
        b.eq    .Lcode_escape
        b.hi    .Lcode_linked
        lsr     wcount, wcontext, #24
        cbz     count, .Lcode_long_length
.Lcode_distance:
        tbnz    context, #6, 1f                 // ARMZ_LAST_COPY
        take_distance 2
1:      check_copy 2, .Lcode_corrupt
.Lcode_copy_word:
        ldr     wword, [out, dist]
        look_up
        cmp     context, #ARMZ_KEEPS_TARGET
        b.hs    .Lcode_copy_link
        finish_word

.Lcode_copy_link:
        tbnz    context, #7, .Lcode_copy_jump   // ARMZ_JUMPS
        tbz     word, #26, .Lcode_copy_page
        add     wvalue, wword, wdist, asr #2
        bfi     wword, wvalue, #0, #26
        finish_word

.Lcode_copy_page:
        page_displacement
        sub     temp, out, start
        add     list, temp, dist
        sub     wvalue, wvalue, wtemp, lsr #12
        add     wvalue, wvalue, wlist, lsr #12
.Lcode_set_page:
        bfi     wword, wvalue, #29, #2
        lsr     wvalue, wvalue, #2
        bfi     wword, wvalue, #5, #19
.Lcode_same_page:
        finish_word

.Lcode_copy_jump:
        tbz     pos, #63, .Lcode_corrupt
        mov     value, #ARMZ_TARGET_MAP + 256
        add     value, model, value
        b       .Lcode_branch

.Lcode_linked:
        ror     wword, wcontext, #22
        and     wword, wword, #~(0xfff << 10)
        look_up
.Lcode_literal_link:
        mov     count, #1
        mov     value, #ARMZ_TARGET_MAP
        add     value, model, value
        tbz     word, #26, .Lcode_page
.Lcode_branch:
        lsr     wtemp, wword, #24
        tst     wword, #3 << 29
        and     wlist, wtemp, #~3
        csel    wtemp, wlist, wtemp, eq
        take_target .Lcode_known_branch
.Lcode_set_branch:
        // All three widths are made, so as not to guess.
        mov     wtemp, wword
        mov     wlist, wword
        bfi     wtemp, wvalue, #5, #19
        bfi     wlist, wvalue, #5, #14
        tst     wword, #1 << 25
        csel    wtemp, wtemp, wlist, eq
        tst     wword, #3 << 29
        bfi     wword, wvalue, #0, #26
        csel    wword, wword, wtemp, eq
.Lcode_note_target:
        tbz     context, #7, 1f                 // ARMZ_JUMPS
        sub     temp, out, start
        add     wvalue, wvalue, wtemp, lsr #2
        add     wjumps, wjumps, #1
        and     jumps, jumps, #15
        str     wvalue, [sp, jumps, lsl #2]
1:      finish_word

.Lcode_known_branch:
        take_known_target ARMZ_CALLEE_TABLE, 2, .Lcode_same_branch, .Lcode_set_branch
.Lcode_same_branch:
        sbfx    wtemp, wword, #5, #19
        sbfx    wlist, wword, #5, #14
        sbfx    wvalue, wword, #0, #26
        tst     wword, #1 << 25
        csel    wtemp, wtemp, wlist, eq
        tst     wword, #3 << 29
        csel    wvalue, wvalue, wtemp, eq
        b       .Lcode_note_target

.Lcode_page:
        mov     temp, #0x90
        take_target 3f
        b       .Lcode_set_page
3:      take_known_target ARMZ_PAGE_TABLE, 12, .Lcode_same_page, .Lcode_set_page

.Lcode_escape:
        ror     wword, wcontext, #22
        ubfiz   temp, word, #6, #8
        take_entry wvalue
        bfi     wword, wvalue, #0, #10
        ubfiz   temp, context, #6, #6
        take_last_entry wvalue
        bfi     wword, wvalue, #10, #12
        look_up
        cmp     context, #ARMZ_KEEPS_TARGET
        b.hs    .Lcode_literal_link
        str     wword, [out], #4
        repeat_from .Lcode_token, .Lcode_leave

.Lcode_long_length:
        take_long_length .Lcode_distance
        finish_loop .Lcode_leave, .Lcode_corrupt, RECENT_TARGETS_SIZE
        .size   piggy_armz_code, . - piggy_armz_code

#endif
