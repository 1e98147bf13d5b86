// The quick loops of unfilter_arm and unfilter_thumb; their twins are in filter.h.
//
// Both load eight words at once and ask one question of all eight with a chain of conditional
// comparisons, at one instruction a word. Only eight that may hold a call are looked at singly.
// Every access is aligned.
#ifdef __arm__

        .syntax unified
        .arm

next    .req r0         // just past the eight words in r4 to r11
end     .req r1
origin  .req r2

.macro function name
        .section .text.\name, "ax", %progbits
        .global \name
        .hidden \name
        .type   \name, %function
        .balign 32
\name:
.endm

// ARM: a call's top byte is the opcode in r3.

.macro find_arm_call label
        ldm     next!, {r4-r11}
        cmp     r3, r4, lsr #24
        .irp    word, r5, r6, r7, r8, r9, r10, r11
        cmpne   r3, \word, lsr #24
        .endr
        beq     \label
.endm

.macro convert_arm_calls
        sub     r12, next, origin
        .set    .Loffset, -32
        .irp    word, r4, r5, r6, r7, r8, r9, r10, r11
        cmp     r3, \word, lsr #24
        bne     1f
        sub     \word, \word, r12, lsr #2
        sub     \word, \word, #(.Loffset + 32) / 4
        str     \word, [next, #.Loffset]
        strb    r3, [next, #.Loffset + 3]       // undoes a borrow
1:      .set    .Loffset, .Loffset + 4
        .endr
.endm

function piggy_unfilter_arm
        push    {r4-r11}
        add     origin, origin, #32 - 8         // pc reads as 8 past the first of the eight
        mov     r3, #0xeb
.Larm_group:
        find_arm_call .Larm_first_half
.Larm_second_half:
        find_arm_call .Larm_last_calls
        cmp     next, end
        bne     .Larm_group
        b       .Larm_done
.Larm_first_half:
        convert_arm_calls
        b       .Larm_second_half
.Larm_last_calls:
        convert_arm_calls
        cmp     next, end
        bne     .Larm_group
.Larm_done:
        pop     {r4-r11}
        bx      lr
        .size   piggy_unfilter_arm, . - piggy_unfilter_arm

// Thumb: both halves of a call start with four ones, and one of them is the top of a word.

function piggy_unfilter_thumb
        push    {r4-r11, lr}
        sub     origin, origin, #4              // pc reads as 4 past the call
.Lthumb_eight:
        ldm     next!, {r4-r11}
        cmp     r4, #0xf0000000
        .irp    word, r5, r6, r7, r8, r9, r10, r11
        cmplo   \word, #0xf0000000
        .endr
        bhs     .Lthumb_singly
        cmp     next, end
        bne     .Lthumb_eight
        pop     {r4-r11, pc}

.Lthumb_singly:
        .irp    word, r4, r5, r6, r7, r8, r9, r10, r11
        cmp     \word, #0xf0000000
        bhs     .Lthumb_suspect_\word
.Lthumb_after_\word:
        .endr
        cmp     next, end
        bne     .Lthumb_eight
        pop     {r4-r11, pc}

        .set    .Loffset, -32
        .irp    word, r4, r5, r6, r7, r8, r9, r10, r11
.Lthumb_suspect_\word:
        cmp     \word, #0xf8000000
        blo     1f
        and     r12, \word, #0xf800             // a second half: is the first below it?
        cmp     r12, #0xf000
        bne     .Lthumb_after_\word
        add     r3, next, #.Loffset
        b       2f
1:      ldrb    r12, [next, #.Loffset + 5]      // a first half: does the second follow?
        cmp     r12, #0xf8
        blo     .Lthumb_after_\word
        add     r3, next, #.Loffset + 2
        // Converts the call at r3, with its 22 bits at the top of a register.
2:      ldrh    r12, [r3]
        ldrh    lr, [r3, #2]
        bic     lr, lr, #0xf800
        lsl     r12, r12, #21
        orr     r12, r12, lr, lsl #10
        sub     lr, r3, origin
        sub     r12, r12, lr, lsl #9
        lsr     lr, r12, #21
        orr     lr, lr, #0xf000
        strh    lr, [r3]
        lsr     lr, r12, #10
        orr     lr, lr, #0xf800
        strh    lr, [r3, #2]
        b       .Lthumb_after_\word
        .set    .Loffset, .Loffset + 4
        .endr
        .size   piggy_unfilter_thumb, . - piggy_unfilter_thumb

#endif
