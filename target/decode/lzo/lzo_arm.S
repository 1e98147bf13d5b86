// LZO's fast loop for 32-bit ARM, the twin of run_portably in lzo.h, which shows the items.
//
// A match of up to 8 bytes is two word copies, and the 0 to 3 literals after it are one more,
// whatever the lengths. `in` stays on an item's first byte until the item is known to be one that
// this loop can do, so giving up needs no undoing. Each kind of item ends in its own copy of the
// dispatch, which spares a jump and gives the branch predictor the previous kind as context.
//
// uint32_t piggy_lzo_run(Cursor* cursor, const uint8_t* stop, uint32_t state)
#ifdef __ARM_ARCH_ISA_ARM

#include "decode/lz_arm.inc"

state   .req r8
seven   .req r9
minus_3 .req r10
one     .req r11

#define AFTER_RUN 4

// Copies the literals after a match whose item has `size` bytes and whose S is in `bits`, and loads
// the next token.
.macro trailing_literals bits, size
#ifdef __ARM_FEATURE_UNALIGNED
        ldr     word, [in, #\size]!
        and     state, \bits, #3
        ldrb    token, [in, state]!
        str     word, [out], state
#else
        ands    state, \bits, #3
        ldrb    token, [in, #\size]!
        beq     1f
        ldrb    word, [in, #1]
        ldrb    spare, [in, #2]
        strb    token, [out]
        ldrb    token, [in, state]!
        strb    word, [out, #1]
        strb    spare, [out, #2]
        add     out, out, state
1:
#endif
.endm

// Checks the bound, and goes on only for a token below 64.
.macro dispatch_short
        cmp     out, stop
        bhs     .Lleave
        cmp     token, #64
        bhs     .Lshort
.endm

// Goes on only for a token up to 32.
.macro dispatch
        dispatch_short
        cmp     token, #32
        bhi     .Lmiddle
.endm

        .section .text.piggy_lzo_run, "ax", %progbits
        .global piggy_lzo_run
        .hidden piggy_lzo_run
        .type   piggy_lzo_run, %function
        .balign 16
piggy_lzo_run:
        push    {r0, r4-r11, lr}
        mov     state, r2
        ldm     r0, {in, out}
        mov     seven, #7
        mov     minus_3, #-3
        mov     one, #1
        ldrb    token, [in]
        b       .Ldispatch

// LLLDDDSS DDDDDDDD. The dispatch left the carry set, which adds the distance's 1.
.Lshort:
        ldrb    other, [in, #1]
        and     dist, seven, token, lsr #2
        adc     dist, dist, other, lsl #3
        cmp     dist, #4
        blo     .Lshort_and_near
        add     len, minus_3, token, lsr #5
        copy_short_match
        trailing_literals token, 2
        dispatch_short
        cmp     token, #32
        bls     .Llow

// 001LLLLL DDDDDDSS DDDDDDDD, with an L that is not 0.
.Lmiddle:
        load_pair other, 1
        sub     len, token, #32 + 2
        add     dist, one, other, lsr #2
        cmp     dist, #4
        rsbshs  word, token, #32 + 6
        blo     .Lmiddle_long_or_near
        copy_short_match
        trailing_literals other, 3
.Ldispatch:
        dispatch
.Llow:
        cmp     token, #16
        blo     .Llowest

// 0001DLLL DDDDDDSS DDDDDDDD, or a token of 32.
.Lfar:
        ands    len, token, #7
        beq     .Lextended
        load_pair other, 1
        and     dist, token, #8
        mov     dist, dist, lsl #11
        orrs    dist, dist, other, lsr #2
        cmpne   len, #7
        beq     .Lfar_long_or_last
        add     dist, dist, #16 << 10
        sub     len, len, #2
        copy_short_match
        trailing_literals other, 3
        dispatch
        cmp     token, #16
        bhs     .Lfar

.Llowest:
        cmp     state, #0
        bne     .Ltiny

// 0000LLLL: a run of literals, most often of up to 8.
        pld     [in, #128]              // the Cortex-A8 and ARM11 do not prefetch by themselves
#ifdef __ARM_FEATURE_UNALIGNED
        sub     len, token, #1
        cmp     len, #4
        bhi     .Llong_run
        ldr     word, [in, #1]
        ldr     other, [in, #5]!
        str     word, [out], #4
        ldrb    token, [in, len]!
        str     other, [out], len
        mov     state, #AFTER_RUN
        dispatch
        b       .Llow
#endif

.Llong_run:
        add     from, in, #1
        movs    len, token
        bne     2f
        ldrb    len, [from], #1
        cmp     len, #0
        beq     .Lleave
        add     len, len, #15
2:      add     len, len, #3
        add     in, from, len
        copy_rounds
        ldrb    token, [in]
        mov     state, #AFTER_RUN
        dispatch
        b       .Llow

// 0000DDSS DDDDDDDD
.Ltiny:
        ldrb    other, [in, #1]
        add     dist, one, token, lsr #2
        add     dist, dist, other, lsl #2
        cmp     state, #AFTER_RUN
        beq     .Ltiny_after_run
        .rept 2
        ldrb    word, [out, -dist]
        strb    word, [out], #1
        .endr
.Ltiny_literals:
        trailing_literals token, 2
        dispatch
        b       .Llow

.Ltiny_after_run:
        sub     from, out, dist
        sub     from, from, #2048
        copy_word
        sub     out, out, #1
        b       .Ltiny_literals

// The rarer matches all end in .Lwide_match, with `in` 3 bytes before their literals, S in
// `other` and the whole length in `len`.
.Lshort_and_near:
        add     len, one, token, lsr #5
        mov     other, token
        sub     in, in, #1
.Lnear_match:
        widen_pattern
        b       .Lwide_match

.Lfar_long_or_last:
        cmp     dist, #0
        beq     .Lleave
        add     dist, dist, #16 << 10
        add     len, len, #2
        b       .Lwide_match

.Lextended:
        ldrb    len, [in, #1]
        load_pair other, 2
        cmp     len, #0
        beq     .Lleave
        cmp     token, #32
        beq     .Lmiddle_extended
        and     dist, token, #8
        mov     dist, dist, lsl #11
        orrs    dist, dist, other, lsr #2
        beq     .Lleave
        add     dist, dist, #16 << 10
        add     len, len, #7 + 2
        add     in, in, #1
        b       .Lwide_match

.Lmiddle_extended:
        add     dist, one, other, lsr #2
        add     len, len, #31 + 2 - 4
        add     in, in, #1
.Lmiddle_long_or_near:
        add     len, len, #4
        cmp     dist, #4
        blo     .Lnear_match
.Lwide_match:
        sub     from, out, dist
        copy_rounds
        trailing_literals other, 3
        dispatch
        b       .Llow

.Lleave:
        pop     {r0}
        stm     r0, {in, out}
        mov     r0, state
        pop     {r4-r11, pc}
        .size   piggy_lzo_run, . - piggy_lzo_run

#endif
