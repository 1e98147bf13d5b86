// Registers and steps that armz's three loops for 32-bit ARM share. bits.h and tables.h have their
// twins, and layout.h the entries.
//
// On ARMv7 a symbol takes eight or nine instructions, three of them loads, and no branch.
#include "decode/armz/layout.h"

        .syntax unified
        .arm

bound   .req r0
pos     .req r1
list    .req r2                         // these two are a root, and else free
control .req r3
out     .req r4
end     .req r5
model   .req r6
context .req r7                         // the next head table, in the form that take_head wants
window  .req r8                         // the next bits
temp    .req r9
word    .req r10
dist    .req r11                        // the last distance, in units
count   .req r12
jumps   .req lr                         // counted in the top four bits, to index the recent targets

// The stack frame.
#define RECENT_TARGETS 0
#define OUT_START 64
#define BLOCK 68

#define KIND_MASK (63 << 6)
#define HEAD_TABLES_SIZE (ARMZ_HEAD_TABLES << ARMZ_TABLE_SHIFT)

#ifdef __ARM_FEATURE_UNALIGNED

// Gives `window` at least 25 bits.
.macro look
        ldr     window, [bound, pos, asr #3]
        and     temp, pos, #7
        lsr     window, window, temp
.endm

// For the symbol after a head.
.macro look_further
        look
.endm

// By the low byte of `by`, which may change.
.macro advance by
        uxtab   pos, pos, \by
.endm

#else

// Gives `window` 32 bits, and changes `control`.
.macro look
        asr     temp, pos, #5
        add     temp, bound, temp, lsl #2
        ldm     temp, {window, temp}
        and     control, pos, #31
        lsr     window, window, control
        rsb     control, control, #32
        orr     window, window, temp, lsl control
.endm

// Two codes fit in the window.
.macro look_further
        lsr     window, window, control
.endm

.macro advance by
        and     control, \by, #255
        add     pos, pos, control
.endm

#endif

.macro take_from_root to
        and     temp, window, control, lsr #16
        ldr     \to, [list, temp, lsr #4]
        advance control
.endm

// `table` holds a table's number, shifted left by 6, 9 or 12, and changes.
.macro take_entry to, table, shift
#if __ARM_ARCH >= 7
        bfi     \table, window, #\shift - 6, #6
#else
        and     list, window, #63
        orr     \table, \table, list, lsl #\shift - 6
#endif
        .if \shift == 6
        add     \table, model, \table, lsl #3
        ldrd    list, control, [\table]
        .elseif \shift == 9
        ldrd    list, control, [model, \table]
        .else
        add     \table, model, \table, lsr #3
        ldrd    list, control, [\table]
        .endif
        take_from_root \to
.endm

// From the low six bits of `from`.
.macro set_context from
#if __ARM_ARCH >= 7
        bfi     context, \from, #ARMZ_TABLE_SHIFT, #6
#else
        and     context, \from, #63
        add     context, model, context, lsl #ARMZ_TABLE_SHIFT
#endif
.endm

.macro take_head
        look
#if __ARM_ARCH >= 7
        bfi     context, window, #3, #6
        ldrd    list, control, [model, context]
#else
        and     temp, window, #63
        add     temp, context, temp, lsl #3
        sub     temp, temp, #HEAD_TABLES_SIZE
        ldrd    list, control, [temp]
#endif
        take_from_root word
.endm

// Leaves in `window` as many raw bits as the low byte of `width` says.
.macro take_raw width
        look
        lsr     temp, window, \width
        sub     window, window, temp, lsl \width
        advance \width
.endm

.macro field to, from, shift, width
#if __ARM_ARCH >= 7
        ubfx    \to, \from, #\shift, #\width
#else
        lsl     \to, \from, #32 - \shift - \width
        lsr     \to, \to, #32 - \width
#endif
.endm

// Takes a length that the head left open, and goes back.
.macro take_long_length back
        look
        and     list, window, #15
        add     pos, pos, #4
        take_raw list
        mov     temp, #1
        add     count, window, temp, lsl list
        add     count, count, #63
#ifndef __ARM_FEATURE_UNALIGNED
        look
        mov     control, #0
#endif
        b       \back
.endm

// For the copy whose head is in `word`. `log_unit` is 0 for bytes, and 2 for words.
.macro take_distance log_unit, corrupt
        and     word, word, #255 << 12
        look_further
        take_entry word, word, 12
        take_raw word
        ldr     temp, [sp, #OUT_START]
        add     dist, window, word, lsr #8
        sub     temp, out, temp
        .if \log_unit
        cmp     dist, temp, lsr #\log_unit
        .else
        cmp     dist, temp
        .endif
        bhi     \corrupt
.endm

// Goes on while both `out` is below the end and the position is negative.
.macro repeat_from token
        cmp     out, end
        tstlo   pos, pos
        bmi     \token
.endm

// bool NAME(Block* block)
.macro start_loop name
        .section .text.\name, "ax", %progbits
        .global \name
        .hidden \name
        .type   \name, %function
        .balign 16
\name:
        push    {r0, r4-r11, lr}
        ldr     temp, [r0, #20]
        str     temp, [sp, #-4]!
        sub     sp, sp, #OUT_START
        ldm     r0, {bound, pos, out, end, model}
        mov     dist, #1
#if __ARM_ARCH >= 7
        mov     context, #HEAD_TABLES_SIZE
        rsb     context, context, #0
#else
        mov     context, model
#endif
.endm

.macro finish_loop leave, corrupt
\corrupt:
        add     end, out, #1
\leave:
        ldr     temp, [sp, #BLOCK]
        str     pos, [temp, #4]
        cmp     out, end
        moveq   r0, #1
        movne   r0, #0
        add     sp, sp, #BLOCK + 4
        pop     {r4-r11, pc}
.endm
