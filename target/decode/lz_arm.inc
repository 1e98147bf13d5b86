// Registers and copy loops that lz4_arm.S and lzo_arm.S share. They need unaligned LDR and STR, and
// use no LDM, STM or LDRD outside the stack and the cursor.

        .syntax unified
        .arm

cursor  .req r0
stop    .req r1
in      .req r2
out     .req r3
token   .req r4
dist    .req r5
len     .req r6
from    .req r7
word    .req r12
other   .req lr

// Copies `len` bytes from `from` to `out`, and up to 15 more. Leaves `out` after the `len` bytes.
// Each word is stored before the next is loaded, so the source may be as near as 4 bytes.
.macro copy_rounds
1:      .rept 4
        ldr     word, [from], #4
        str     word, [out], #4
        .endr
        subs    len, len, #16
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

// Copies a match of up to 8 bytes whose `dist` is at least 4, and moves `out` on by 4 + `rest`.
.macro copy_short_match rest:vararg
        ldr     word, [out, -dist]
        str     word, [out], #4
        ldr     word, [out, -dist]
        str     word, [out], \rest
.endm
