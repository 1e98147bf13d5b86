// The inner loop of LZMA for ARMv5TE and later; lzma_symbols.h is its twin, and explains the format.
//
// A kernel is some 50 million decisions, so all that counts is the cost of one: 13 instructions in
// a tree, with no branch on the bit, which no predictor could guess. Three things keep it so short:
//
// - A tree is walked by half addresses. `node` is half the address of a probability, so that
//   [node, node] reaches it, and `tree` is minus half the address of the tree. One ADC then takes
//   the step from n to 2n + bit.
// - After a 1 a probability p loses p >> 5, and after a 0 it gains (2048 - p) >> 5. Taking 0x10801
//   from p first makes the first rule give the second's result in the low 16 bits, which are all
//   that is stored: 0x10801 = 2017 + 32 * 2049, and 31 * 2049 + 2017 = 65536.
// - Only one decision in nine needs a byte of input, so the refill, and with it the only check for
//   the end of the input, is a call.
#ifdef __arm__

#include "decode/lzma/lzma_model.h"

        .syntax unified
        .arm

range   .req r0
code    .req r1
in      .req r2
out     .req r3
chance  .req r4         // with `bound`, a pair for LDRD; both are free between decisions
bound   .req r5
bias    .req r6         // 0x10801
node    .req r7
tree    .req r8
byte    .req r9         // in and after a literal
count   .req r9         // in a match: its length
phase   .req r10        // until a match has its length: the low bits of the position
back    .req r10        // then: its distance, less one
twin    .req r10        // in a literal after a match: half the address of the probability in use
model   .req r11
state   .req r12

.macro  top_up
        cmp     range, #1 << 24
        blcc    .Lrefill
.endm

// Splits the range by `chance`, and leaves the bit in the carry flag.
.macro  split
        top_up
        lsr     bound, range, #11
        mul     bound, chance, bound
        cmp     code, bound
.endm

.macro  narrow
        movcc   range, bound
        subcs   range, range, bound
        subcs   code, code, bound
.endm

.macro  adapt half_address
        subcc   chance, chance, bias
        sub     chance, chance, chance, asr #5
        strh    chance, [\half_address, \half_address]
.endm

// A decision that picks what to do next. It falls through for a 0; `label` must start with was_one.
.macro  if_one label, base, offset
        ldrh    chance, [\base, #\offset]
        split
        bcs     \label
        sub     chance, chance, bias
        mov     range, bound
        sub     chance, chance, chance, asr #5
        strh    chance, [\base, #\offset]
.endm

.macro  was_one base, offset
        sub     chance, chance, chance, lsr #5
        sub     range, range, bound
        sub     code, code, bound
        strh    chance, [\base, #\offset]
.endm

// Starts on the tree whose half address is `node` plus half of `offset`.
.macro  enter_tree offset
        add     node, node, #(\offset) / 2
        rsb     tree, node, #0
        add     node, node, #1
        ldrh    chance, [node, node]
.endm

// One level of a tree; the bit stays in the carry flag. The next probability is fetched early, so
// that a core that issues in order has work while it waits.
.macro  step last=0
        split
        adapt   node
        adc     node, tree, node, lsl #1
        .if !\last
        ldrh    chance, [node, node]
        .endif
        narrow
.endm

// Leaves the value in `result`, with a 1 above its highest bit.
.macro  number result, bits
        .rept \bits - 1
        step
        .endr
        step    last=1
        add     \result, node, tree
.endm

// Falls through for a literal, with the position in `tree`. Literals and matches each end in a copy
// of this, so each knows which kind of literal follows and has a branch history of its own.
.macro  begin_symbol
        ldrd    chance, bound, [model, #LZMA_AT_ORIGIN]
        add     node, model, state, lsl #1
        sub     tree, out, chance
        and     phase, tree, bound
        add     node, node, phase, lsl #6
        if_one  .Lmatch, node, LZMA_AT_IS_MATCH
.endm

// Takes the position in `tree` and the byte before it in `byte`.
.macro  find_literal_table
        ldrd    chance, bound, [model, #LZMA_AT_LITERAL_MASK]
        orr     tree, byte, tree, lsl #8
        and     tree, tree, chance
        mul     node, bound, tree
        add     node, node, model, lsr #1
.endm

.macro  unless_paused label
        ldr     bound, [model, #LZMA_AT_PAUSE]
        cmp     out, bound
        bcc     \label
        b       .Lpaused
.endm

// Reads `count` with the tables at `offset`.
.macro  length offset
        add     tree, model, #\offset
        lsl     phase, phase, #3
        add     node, phase, tree, lsr #1
        if_one  1f, tree, 0
        mov     count, #2 - 8
2:      enter_tree LZMA_LENGTH_LOW
        number  node, 3
        add     count, count, node
3:
        .subsection 1
1:      was_one tree, 0
        if_one  4f, tree, 2
        add     node, node, #(LZMA_LENGTH_MIDDLE - LZMA_LENGTH_LOW) / 2
        mov     count, #10 - 8
        b       2b
4:      was_one tree, 2
        lsr     node, tree, #1
        enter_tree LZMA_LENGTH_HIGH
        mov     count, #7
5:      step
        subs    count, count, #1
        bne     5b
        number  count, 1
        sub     count, count, #256 - 18
        b       3b
        .subsection 0
.endm

.macro  next_state after_literal, after_match
        cmp     state, #7
        movcc   state, #\after_literal
        movcs   state, #\after_match
.endm

// Stop piggy_lzma_symbols(Model*)
        .section .text.piggy_lzma_symbols, "ax", %progbits
        .global piggy_lzma_symbols
        .hidden piggy_lzma_symbols
        .type   piggy_lzma_symbols, %function
        .balign 4
piggy_lzma_symbols:
        push    {r4-r11, lr}
        mov     model, r0
        ldm     model, {range, code, in, out, state}
        mov     bias, #0x10800
        orr     bias, bias, #1
        cmp     state, #7
        bcs     .Lafter_match
        ldr     byte, [model, #LZMA_AT_ORIGIN]
        subs    byte, out, byte
        ldrbne  byte, [out, #-1]

.Lafter_literal:
        begin_symbol
        find_literal_table
        enter_tree LZMA_AT_LITERAL
        subs    state, state, #3
        movcc   state, #0
        .irp    bit, 7, 6, 5, 4, 3, 2, 1
.Lliteral_bit\bit:
        step
        .endr
.Lliteral_bit0:
        step    last=1
.Lliteral_done:
        add     byte, node, tree
        and     byte, byte, #0xff
        strb    byte, [out], #1
        unless_paused .Lafter_literal

.Lmatch:
        was_one node, LZMA_AT_IS_MATCH
        add     tree, model, state, lsl #1
        if_one  .Lrepeat, tree, LZMA_AT_IS_REPEAT
        next_state 7, 10
        add     node, model, #LZMA_AT_RECENT
        ldm     node, {chance, bound, tree}
        stmib   node, {chance, bound, tree}
        length  LZMA_AT_MATCH_LENGTH

        // Lengths of 2, 3, 4 and more each have a tree of slots.
        cmp     count, #5
        movcc   node, count, lsl #6
        movcs   node, #5 << 6
        add     node, node, model, lsr #1
        enter_tree LZMA_AT_SLOT - 2 * 128
        number  node, 6
        and     back, node, #1
        orr     back, back, #2
        cmp     node, #64 + 14
        bcc     .Lnear

        // Slot 63 has 26 even bits, and each two slots below it have one fewer. Skip the rest, at
        // 24 bytes each.
        rsb     node, node, #64 + 63
        bic     node, node, #1
        add     node, node, node, lsl #1
        add     pc, pc, node, lsl #2
        nop
        .rept   26
        top_up
        lsr     range, range, #1
        cmp     code, range
        subcs   code, code, range
        adc     back, back, back
        .endr

        lsl     back, back, #4
        lsr     node, model, #1
        enter_tree LZMA_AT_ALIGNMENT
        .irp    bit, 0, 1, 2, 3
        step    last=(\bit==3)
        orrcs   back, back, #1 << \bit
        .endr

.Lnew_distance:
        str     back, [model, #LZMA_AT_RECENT]
.Lcopy:
        ldr     chance, [model, #LZMA_AT_ORIGIN]
        ldr     bound, [model, #LZMA_AT_OUT_END]
        sub     chance, out, chance
        cmp     back, chance
        bcs     .Ltoo_far
        sub     bound, bound, out
        subs    bound, bound, count
        bcc     .Loverflow
        mvn     back, back              // now minus the distance
#ifdef __ARM_FEATURE_UNALIGNED
        // Words need a distance of 4, and room to run over.
        add     tree, out, count
        cmn     back, #3
        bcs     .Lcopy_bytes
        cmp     bound, #8
        bcc     .Lcopy_bytes
1:      ldr     chance, [out, back]
        str     chance, [out], #4
        ldr     chance, [out, back]
        str     chance, [out], #4
        cmp     out, tree
        bcc     1b
        mov     out, tree
        unless_paused .Lafter_match
#endif
.Lcopy_bytes:
        subs    count, count, #2
        ldrb    chance, [out, back]
        strb    chance, [out], #1
        ldrbcs  chance, [out, back]
        strbcs  chance, [out], #1
        bhi     .Lcopy_bytes
        unless_paused .Lafter_match

.Lafter_match:
        begin_symbol
        ldrb    byte, [out, #-1]
        ldr     back, [model, #LZMA_AT_RECENT]
        find_literal_table
        sub     back, out, back
        ldrb    byte, [back, #-1]
        add     node, node, #LZMA_AT_LITERAL / 2
        rsb     tree, node, #0
        add     node, node, #1
        cmp     state, #10
        subcc   state, state, #3
        subcs   state, state, #6

        // The top bit of `byte` is the one expected. It picks one of two more trees, until the
        // decoded bit differs; the plain literal's code then takes over.
        lsls    byte, byte, #24
        .irp    next, 6, 5, 4, 3, 2, 1, 0, none
        addpl   twin, node, #0x100
        addmi   twin, node, #0x200
        ldrh    chance, [twin, twin]
        split
        adapt   twin
        adc     node, tree, node, lsl #1
        narrow
        .ifnc   \next, none
        teq     byte, byte, rrx         // negative if the top bit is not the carry
        ldrhmi  chance, [node, node]
        bmi     .Lliteral_bit\next
        lsls    byte, byte, #1
        .endif
        .endr
        b       .Lliteral_done

// Distances below 128, from the slot plus 64 in `node` and their two highest bits in `back`.
.Lnear:
        subs    node, node, #64 + 4
        addcc   back, node, #4
        bcc     .Lnew_distance
        lsr     bound, node, #1
        lsl     back, back, bound
        lsl     back, back, #1
        lsl     node, node, #5
        add     node, node, model, lsr #1
        enter_tree LZMA_AT_NEAR
        .irp    bit, 0, 1, 2, 3
        step
        orrcs   back, back, #1 << \bit
        cmp     back, #8 << \bit
        bcc     .Lnew_distance
        .endr
        step    last=1
        orrcs   back, back, #1 << 4
        b       .Lnew_distance

// `node` and `tree` still point at this state's decisions. The distance goes through `count`, since
// `back` is not free before the length is known.
.Lrepeat:
        was_one tree, LZMA_AT_IS_REPEAT
        if_one  .Lolder, tree, LZMA_AT_IS_OLDER
        if_one  .Llong_repeat, node, LZMA_AT_IS_LONG
        next_state 9, 11
        ldr     back, [model, #LZMA_AT_RECENT]
        mov     count, #1
        b       .Lcopy

.Lolder:
        was_one tree, LZMA_AT_IS_OLDER
        if_one  .Lthird, tree, LZMA_AT_IS_OLDER + 24
        ldr     count, [model, #LZMA_AT_RECENT + 4]
        b       .Lshift_first
.Lthird:
        was_one tree, LZMA_AT_IS_OLDER + 24
        if_one  .Lfourth, tree, LZMA_AT_IS_OLDER + 48
        ldr     count, [model, #LZMA_AT_RECENT + 8]
        b       .Lshift_second
.Lfourth:
        was_one tree, LZMA_AT_IS_OLDER + 48
        ldr     chance, [model, #LZMA_AT_RECENT + 8]
        ldr     count, [model, #LZMA_AT_RECENT + 12]
        str     chance, [model, #LZMA_AT_RECENT + 12]
.Lshift_second:
        ldr     chance, [model, #LZMA_AT_RECENT + 4]
        str     chance, [model, #LZMA_AT_RECENT + 8]
.Lshift_first:
        ldr     chance, [model, #LZMA_AT_RECENT]
        str     count, [model, #LZMA_AT_RECENT]
        str     chance, [model, #LZMA_AT_RECENT + 4]
        b       .Lrepeat_length

.Llong_repeat:
        was_one node, LZMA_AT_IS_LONG
.Lrepeat_length:
        next_state 8, 11
        length  LZMA_AT_REPEAT_LENGTH
        ldr     back, [model, #LZMA_AT_RECENT]
        b       .Lcopy

// Changes only the range decoder and `bound`.
.Lrefill:
        ldr     bound, [model, #LZMA_AT_IN_END]
        lsl     range, range, #8
        cmp     in, bound
        ldrbne  bound, [in], #1
        orrne   code, bound, code, lsl #8
        bxne    lr
        mov     chance, #LZMA_STOP_STARVED
        b       .Lreturn

.Ltoo_far:
        cmn     back, #1
        moveq   chance, #LZMA_STOP_END_MARKER
        movne   chance, #LZMA_STOP_BAD_DISTANCE
        b       .Lreturn
.Loverflow:
        mov     chance, #LZMA_STOP_OVERFLOW
        b       .Lreturn
.Lpaused:
        mov     chance, #LZMA_STOP_PAUSED
.Lreturn:
        stm     model, {range, code, in, out, state}
        mov     r0, chance
        pop     {r4-r11, pc}

        .subsection 1
        .size   piggy_lzma_symbols, . - piggy_lzma_symbols

#endif
