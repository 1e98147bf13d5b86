// LZ4's fast loop for 32-bit ARM, the twin of run_portably in lz4.h.
//
// In an ARM kernel 95% of the sequences have at most 8 literals, and 80% a match of at most 8
// bytes. From ARMv6 on, such a sequence takes 16 instructions and no taken branch: it copies 8
// bytes of each kind whatever the lengths, and post-indexing moves the pointers by the true ones.
//
// uint32_t piggy_lz4_run(Cursor* cursor, const uint8_t* stop)
#ifdef __ARM_ARCH_ISA_ARM

#include "decode/lz_arm.inc"

four    .req r8
eight   .req r9

#define BEFORE_TOKEN 256

#ifdef __ARM_FEATURE_UNALIGNED

.macro take_distance
        ldrh    dist, [in], #2
.endm

// Copies up to 8 literals, and takes the distance after them.
.macro short_literals
        ldr     other, [in, #4]
        ldr     word, [in], token, lsr #4
        take_distance
        str     other, [out, #4]
        str     word, [out], token, lsr #4
.endm

#else

.macro take_distance
        ldrb    dist, [in], #1
        ldrb    spare, [in], #1
        orr     dist, dist, spare, lsl #8
.endm

.macro short_literals
        sub     len, eight, token, lsr #4
        add     pc, pc, len, lsl #3     // pc reads as the first of the eight copies
        nop
        .rept 8
        ldrb    word, [in], #1
        strb    word, [out], #1
        .endr
        take_distance
.endm

#endif

.macro match
        and     len, token, #15
        cmp     dist, #4
        cmphs   four, len
        blo     .Llong_or_near_match
        copy_short_match
.endm

        .section .text.piggy_lz4_run, "ax", %progbits
        .global piggy_lz4_run
        .hidden piggy_lz4_run
        .type   piggy_lz4_run, %function
        .balign 16
piggy_lz4_run:
        push    {r0, r4-r9, lr}
        ldm     r0, {in, out}
        mov     four, #4
        mov     eight, #8

.Lsequences:
        .rept 4
        ldrb    token, [in], #1
        cmp     token, #9 << 4
        bhs     .Llong_literals
        short_literals
        match
        .endr
        pld     [in, #128]              // the Cortex-A8 and ARM11 do not prefetch by themselves
.Lcheck:
        cmp     out, stop
        blo     .Lsequences
.Lleave_before_token:
        mov     token, #BEFORE_TOKEN
.Lleave:
        pop     {r0}
        stm     r0, {in, out}
        mov     r0, token
        pop     {r4-r9, pc}

.Llong_literals:
        mov     len, token, lsr #4
        cmp     len, #15
        beq     .Lextended_literals
.Lcopy_literals:
        mov     from, in
        add     in, in, len
        copy_rounds
        take_distance
        match
        b       .Lcheck

.Lextended_literals:
        ldrb    word, [in], #1
        add     len, len, word
        cmp     word, #255
        bne     .Lcopy_literals
        sub     in, in, #2
        b       .Lleave_before_token

.Llong_or_near_match:
        cmp     dist, #4
        rsbshs  word, len, #12
        blo     .Lrare_match
        // 9 to 16 bytes, again without a loop.
        sub     from, out, dist
        sub     len, len, #8
        copy_word
        copy_word
        copy_short_match
        cmp     out, stop
        blo     .Lsequences
        b       .Lleave_before_token

.Lrare_match:
        cmp     dist, #0
        beq     .Lleave_before_distance
        cmp     len, #15
        bne     2f
        ldrb    word, [in]
        cmp     word, #255
        beq     .Lleave_before_distance
        add     in, in, #1
        add     len, len, word
2:      add     len, len, #4
        cmp     dist, #4
        blo     .Lnear_match
.Lcopy_match:
        sub     from, out, dist
        copy_rounds
        b       .Lcheck

.Lnear_match:
        widen_pattern
        b       .Lcopy_match

.Lleave_before_distance:
        sub     in, in, #2
        b       .Lleave
        .size   piggy_lz4_run, . - piggy_lz4_run

#endif
