// LZ4's fast loop for ARMv6 and ARMv7, the twin of run_portably in lz4.h.
//
// In an ARM kernel 95% of the sequences have at most 8 literals, and 80% a match of at most 8
// bytes. Such a sequence takes 17 instructions and no taken branch: it copies 8 bytes of each kind
// whatever the lengths, and post-indexing moves the pointers by the true ones.
//
// uint32_t piggy_lz4_run(Cursor* cursor, const uint8_t* stop)
#if defined(__arm__) && defined(__ARM_FEATURE_UNALIGNED)

#include "decode/lz_arm.inc"

four    .req r8

#define BEFORE_TOKEN 256

// From after the literals, with `dist` loaded.
.macro match
        and     len, token, #15
        cmp     dist, #4
        cmphs   four, len
        blo     .Llong_or_near_match
        copy_short_match len
.endm

        .section .text.piggy_lz4_run, "ax", %progbits
        .global piggy_lz4_run
        .hidden piggy_lz4_run
        .type   piggy_lz4_run, %function
        .balign 16
piggy_lz4_run:
        push    {r4-r8, lr}
        ldm     cursor, {in, out}
        mov     four, #4

.Lsequences:
        .rept 4
        ldrb    token, [in], #1
        cmp     token, #9 << 4
        bhs     .Llong_literals
        ldr     other, [in, #4]
        ldr     word, [in], token, lsr #4
        ldrh    dist, [in], #2
        str     other, [out, #4]
        str     word, [out], token, lsr #4
        match
        .endr
        pld     [in, #128]              // the Cortex-A8 and ARM11 do not prefetch by themselves
.Lcheck:
        cmp     out, stop
        blo     .Lsequences
.Lleave_before_token:
        mov     token, #BEFORE_TOKEN
.Lleave:
        stm     cursor, {in, out}
        mov     r0, token
        pop     {r4-r8, pc}

.Llong_literals:
        mov     len, token, lsr #4
        cmp     len, #15
        beq     .Lextended_literals
.Lcopy_literals:
        mov     from, in
        add     in, in, len
        copy_rounds
        ldrh    dist, [in], #2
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
        .rept 2
        ldr     word, [out, -dist]
        str     word, [out], #4
        .endr
        sub     len, len, #8
        copy_short_match len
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
