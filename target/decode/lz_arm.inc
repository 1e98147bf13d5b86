// Registers and copies that lz4_arm.S and lzo_arm.S share.
//
// ARMv6 and ARMv7 copy with unaligned LDR and STR; LDM and STM touch only the stack and the cursor.
// ARMv5 moves the same words a byte at a time, so it skips those that a short copy does not need.

        .syntax unified
        .arm

spare   .req r0                         // the cursor's address waits on the stack
stop    .req r1
in      .req r2
out     .req r3
token   .req r4
dist    .req r5
len     .req r6
from    .req r7
word    .req r12
other   .req lr

#ifdef __ARM_FEATURE_UNALIGNED

#define ROUND_SIZE 16

// Each word is stored before the next is loaded, so the source may be as near as 4 bytes.
.macro copy_word
        ldr     word, [from], #4
        str     word, [out], #4
.endm

.macro load_pair to, offset
        ldrh    \to, [in, #\offset]
.endm

// Copies a match of `len` + 4 bytes, at most 8, whose `dist` is at least 4.
.macro copy_short_match
        ldr     word, [out, -dist]
        str     word, [out], #4
        ldr     word, [out, -dist]
        str     word, [out], len
.endm

#else

#define ROUND_SIZE 4

// Two registers take turns, because an ARM9 delivers a loaded byte late.
.macro copy_word
        ldrb    word, [from], #1
        ldrb    spare, [from], #1
        strb    word, [out], #1
        ldrb    word, [from], #1
        strb    spare, [out], #1
        ldrb    spare, [from], #1
        strb    word, [out], #1
        strb    spare, [out], #1
.endm

.macro load_pair to, offset
        ldrb    \to, [in, #\offset]
        ldrb    spare, [in, #\offset + 1]
        orr     \to, \to, spare, lsl #8
.endm

.macro copy_short_match
        sub     from, out, dist
        copy_word
        cmp     len, #0
        ble     1f
        copy_word
        sub     len, len, #4
1:      add     out, out, len
.endm

#endif

// Copies `len` bytes from `from` to `out` in whole rounds, and leaves `out` after the `len` bytes.
.macro copy_rounds
1:      .rept ROUND_SIZE / 4
        copy_word
        .endr
        subs    len, len, #ROUND_SIZE
        bgt     1b
        add     out, out, len
.endm

// Starts a match whose `dist` is 1, 2 or 3 and whose `len` is at least 3. After three bytes the
// pattern repeats at a distance of 4 or 6 as well, so the rest can be copied by words.
.macro widen_pattern
        .rept 3
        ldrb    word, [out, -dist]
        strb    word, [out], #1
        .endr
        sub     len, len, #3
        cmp     dist, #3
        moveq   dist, #6
        movne   dist, #4
.endm
