// LZ4's fast loop for arm64, the twin of run_portably in lz4.h.
//
// A sequence of up to 14 literals and a match of up to 16 bytes that does not overlap itself takes
// 17 instructions and no taken branch: it copies 16 bytes of each kind whatever the lengths. Each
// load is placed well before its use, for the cores that run in order. That is why `token` is
// loaded a sequence early, so that between sequences `in` is one past it.
//
// uint32_t piggy_lz4_run(Cursor* cursor, const uint8_t* stop)
#ifdef __aarch64__

cursor  .req x0
stop    .req x1
in      .req x2
out     .req x3
token   .req x4
token_w .req w4
dist    .req x5
dist_w  .req w5
len     .req x6
from    .req x7
low     .req x8
low_w   .req w8
high    .req x9
to      .req x10

#define BEFORE_TOKEN 256
// For each distance below 8, from the lowest digit: its first multiple that is not.
#define WIDER_DISTANCES 0xeca89880

.macro take_token
        ldrb    token_w, [in], #1
.endm

// With `dist` taken, and `out` after the literals.
.macro match
        and     len, token, #15
        add     len, len, #4
        cmp     len, #16
        sub     from, out, dist
        ccmp    len, dist, #0b0010, ls
        b.hi    .Llong_or_near_match
        ldp     low, high, [from]
        take_token
        stp     low, high, [out]
        add     out, out, len
.endm

// Copies from `from` to `to`, 32 bytes a round, until `to` reaches `out`. Each pair is stored
// before the next is loaded, so the source may be as near as 16 bytes.
.macro copy_rounds
1:      .rept 2
        ldp     low, high, [from], #16
        stp     low, high, [to], #16
        .endr
        cmp     to, out
        b.lo    1b
.endm

.macro go_on
        cmp     out, stop
        b.lo    .Lsequences
.endm

        .section .text.piggy_lz4_run, "ax", %progbits
        .global piggy_lz4_run
        .hidden piggy_lz4_run
        .type   piggy_lz4_run, %function
        .balign 16
piggy_lz4_run:
        ldp     in, out, [cursor]
        take_token

.Lsequences:
        .rept 4
        ldp     low, high, [in]
        cmp     token, #15 << 4
        b.hs    .Lextended_literals
        add     in, in, token, lsr #4
        ldrh    dist_w, [in], #2
        stp     low, high, [out]
        add     out, out, token, lsr #4
        match
        .endr
        go_on
.Lleave_before_token:
        sub     in, in, #1
        mov     token, #BEFORE_TOKEN
.Lleave:
        stp     in, out, [cursor]
        mov     w0, token_w
        ret

.Lextended_literals:
        and     len, low, #255
        cmp     len, #255
        b.eq    .Lleave_before_token
        add     len, len, #15
        add     from, in, #1
        add     in, from, len
        ldrh    dist_w, [in], #2
        mov     to, out
        add     out, out, len
        copy_rounds
        match
        go_on
        b       .Lleave_before_token

.Llong_or_near_match:
        cbz     dist, .Lleave_before_distance
        cmp     len, #15 + 4
        b.ne    2f
        ldrb    low_w, [in]
        cmp     low, #255
        b.eq    .Lleave_before_distance
        add     in, in, #1
        add     len, len, low
2:      take_token
        mov     to, out
        add     out, out, len
        cmp     dist, #16
        b.lo    .Lnear_match
        copy_rounds
        go_on
        b       .Lleave_before_token

.Lnear_match:
        cmp     dist, #8
        b.hs    3f
        // After eight bytes the pattern repeats at a distance that can be copied by words.
        .rept 8
        ldrb    low_w, [from], #1
        strb    low_w, [to], #1
        .endr
        mov     low, #WIDER_DISTANCES & 0xffff
        movk    low, #WIDER_DISTANCES >> 16, lsl #16
        lsl     dist, dist, #2
        lsr     low, low, dist
        and     dist, low, #15
        sub     from, to, dist
3:      .rept 2
        ldr     low, [from], #8
        str     low, [to], #8
        .endr
        cmp     to, out
        b.lo    3b
        go_on
        b       .Lleave_before_token

.Lleave_before_distance:
        sub     in, in, #2
        b       .Lleave
        .size   piggy_lz4_run, . - piggy_lz4_run

#endif
