// A deflate sprint for 32-bit ARM: the twin of sprint_portably in deflate_symbols.h, over the
// tables of deflate_tables.h.
//
// There is no bit buffer to shift and top up. `window` is the word at `in`, and `bit` counts how
// much of it is used, so the shifter finds the next code within the instruction that masks it, and
// a refill is one load and one mask. That leaves at least 25 bits: enough for two codes from the
// root table, or for a distance with its extra bits. A literal then takes five instructions.
//
// Most matches are 8 bytes or shorter. They have a kind of their own in the table, and copy two
// words without looking at their length.
#ifdef __arm__

        .syntax unified
        .arm

state   .req r0
in      .req r1
bit     .req r2
out     .req r3
goal    .req r4
lengths .req r5
dists   .req r6
window  .req r7
entry   .req r8         // from the table of lengths; in a long match, where the match ends
back    .req r9         // a match's distance, negated
mask    .req r10        // of an index into the root table of lengths
ones    .req r11
t       .req r12
u       .req lr

#define LENGTH_ROOT_BITS 11
#define KIND_STEP 64            // a short match takes this from `bit`, other kinds twice this
#define SUBTABLE 0x20
#define END_OF_BLOCK 0x40
#define INVALID 0x80
#define FIRST_LINK 32
#define STOP_GOAL 0
#define STOP_END_OF_BLOCK 1
#define STOP_CORRUPT 2

// On ARMv5 this overwrites t and u.
.macro refill
#ifdef __ARM_FEATURE_UNALIGNED
        ldr     window, [in, bit, lsr #3]!
#else
        ldrb    window, [in, bit, lsr #3]!
        ldrb    t, [in, #1]
        ldrb    u, [in, #2]
        orr     window, window, t, lsl #8
        ldrb    t, [in, #3]
        orr     window, window, u, lsl #16
        orr     window, window, t, lsl #24
#endif
        and     bit, bit, #7
.endm

.macro add_low_byte sum, from
#if __ARM_ARCH >= 6
        uxtab   \sum, \sum, \from
#else
        and     t, \from, #0xff
        add     \sum, \sum, t
#endif
.endm

// to = base + bits 8 to 23 of entry.
.macro add_value to, base
#if __ARM_ARCH >= 6
        uxtah   \to, \base, entry, ror #8
#else
        lsl     t, entry, #8
        add     \to, \base, t, lsr #16
#endif
.endm

.macro look_up
        and     t, mask, window, lsr bit
        ldr     entry, [lengths, t, lsl #2]
.endm

.macro literal_or_leave
        adds    bit, bit, entry, asr #24
        bmi     .Lno_literal
        strb    entry, [out], #1
.endm

// Works out `back` from the entry in u, whose code starts at the lowest bit of window.
.macro finish_distance
        bic     window, window, ones, lsl u
        lsr     t, u, #8
        lsr     window, window, t
        add_low_byte bit, u
        rsb     back, window, u, asr #16
.endm

.macro read_distance
        refill
        lsr     window, window, bit
        and     t, window, #0xff
        ldr     u, [dists, t, lsl #2]
        finish_distance
.endm

// Needs a distance of at least 2. The pairs hide the delay of a load.
.macro copy_bytes count
        .rept   \count / 2
        ldrb    t, [back], #1
        ldrb    u, [back], #1
        strb    t, [out], #1
        strb    u, [out], #1
        .endr
.endm

        .section .text.piggy_deflate_sprint, "ax", %progbits
        .global piggy_deflate_sprint
        .hidden piggy_deflate_sprint
        .type   piggy_deflate_sprint, %function
        .balign 32
piggy_deflate_sprint:
        push    {r4-r11, lr}
        ldm     state, {in, bit, out, goal, lengths, dists}
        mvn     ones, #0
        lsr     mask, ones, #32 - LENGTH_ROOT_BITS
        b       .Lnext

.Lno_literal:
        adds    bit, bit, #KIND_STEP
        bmi     .Lother
        read_distance
        cmn     back, #4
        bgt     .Lshort_and_near
#ifdef __ARM_FEATURE_UNALIGNED
        // The next lookup fills the delays of the copy's loads.
        ldr     u, [out, back]
        refill
        str     u, [out], #4
        ldr     u, [out, back]
        and     t, mask, window, lsr bit
        str     u, [out]
        sxtab   out, out, entry
        ldr     entry, [lengths, t, lsl #2]
#else
        add     back, out, back
        copy_bytes 4
        lsls    entry, entry, #24
        add     entry, out, entry, asr #24
        bmi     1f
        beq     1f
        copy_bytes 4
1:      mov     out, entry
        refill
        look_up
#endif
        cmp     out, goal
        bhs     .Lat_goal
.Lliterals:
        literal_or_leave
        look_up
        literal_or_leave
        refill
        look_up
        literal_or_leave
        look_up
        literal_or_leave
.Lnext:
        refill
        look_up
        cmp     out, goal
        blo     .Lliterals
.Lat_goal:
        mov     t, #STOP_GOAL
.Lstop:
        stm     state, {in, bit, out}
        mov     r0, t
        pop     {r4-r11, pc}

.Lother:
        add     bit, bit, #KIND_STEP
        refill
        lsr     window, window, bit
        tst     entry, #SUBTABLE | END_OF_BLOCK | INVALID
        bne     .Lno_match
        bic     window, window, ones, lsl entry
        add_low_byte bit, entry
        add     window, window, out
        add_value entry, window
        read_distance

// Copies from `back` until `out` reaches `entry`.
.Lcopy:
#ifdef __ARM_FEATURE_UNALIGNED
        cmn     back, #8
        bgt     .Lnear
        add     back, out, back
1:      .rept   2
        ldr     t, [back], #4
        ldr     u, [back], #4
        str     t, [out], #4
        str     u, [out], #4
        .endr
#else
        cmn     back, #2
        bgt     .Lnear
        add     back, out, back
1:      copy_bytes 8
#endif
        cmp     out, entry
        blo     1b
.Lcopied:
        mov     out, entry
        refill
        look_up
        cmp     out, goal
        blo     .Lliterals
        b       .Lat_goal

.Lshort_and_near:
        lsl     entry, entry, #24
        add     entry, out, entry, asr #24
        add     entry, entry, #4
#ifndef __ARM_FEATURE_UNALIGNED
        b       .Lcopy
#endif
.Lnear:
        cmn     back, #1
        bgt     .Lno_distance
#ifdef __ARM_FEATURE_UNALIGNED
        beq     .Lrun
        cmn     back, #4
        bgt     2f
1:      .rept   4
        ldr     t, [out, back]
        str     t, [out], #4
        .endr
        cmp     out, entry
        blo     1b
        b       .Lcopied
2:      add     back, out, back
3:      copy_bytes 4
        cmp     out, entry
        blo     3b
        b       .Lcopied
#endif

// A distance of 1 repeats a byte. After the first four, the stores can be aligned.
.Lrun:
        ldrb    t, [out, #-1]
        orr     t, t, t, lsl #8
        orr     t, t, t, lsl #16
        mov     u, t
#ifdef __ARM_FEATURE_UNALIGNED
        str     t, [out], #4
#else
        .rept   4
        strb    t, [out], #1
        .endr
#endif
        bic     out, out, #3
1:      stm     out!, {t, u}
        stm     out!, {t, u}
        cmp     out, entry
        blo     1b
        b       .Lcopied

// The entry in u is a link or invalid. A subtable has 128 entries, and the root twice as many.
.Lno_distance:
        subs    back, u, #FIRST_LINK << 8
        blo     .Lcorrupt
        refill
        lsr     window, window, bit
        lsr     back, back, #8
        add     back, back, #2
        and     t, window, #0x7f
        add     t, t, back, lsl #7
        ldr     u, [dists, t, lsl #2]
        finish_distance
        b       .Lcopy

.Lno_match:
        tst     entry, #SUBTABLE
        beq     1f
        and     window, window, #(1 << (15 - LENGTH_ROOT_BITS)) - 1
        add_value t, window
        ldr     entry, [lengths, t, lsl #2]
        literal_or_leave
        b       .Lnext
1:      tst     entry, #END_OF_BLOCK
        movne   t, #STOP_END_OF_BLOCK
        bne     .Lstop
.Lcorrupt:
        mov     t, #STOP_CORRUPT
        b       .Lstop
        .size   piggy_deflate_sprint, . - piggy_deflate_sprint

#endif
