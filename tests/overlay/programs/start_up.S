// Start-up code in the shapes that vendors give it, for start_up.ld and start_up.c. -D names one.
        .syntax unified
        .thumb

// As in ST's files, nothing reads these.
        .word   data_image, data_start

        .section .vectors, "a"
        .word   stack_top, reset

#ifndef IN_C
        .section .text.reset, "ax"
        .global reset
        .thumb_func
reset:
#endif

// Upwards, with the test at the bottom.
.macro  copy_up from, to, end
        ldr     r5, =\to
        ldr     r6, =\end
        ldr     r4, =\from
        b       2f
1:      ldm     r4!, {r0}
        stm     r5!, {r0}
2:      cmp     r5, r6
        blo     1b
.endm

#if defined(IN_C)
#elif defined(TWO_LOOPS)
        bl      power_up
        copy_up data_image, data_start, data_end
        copy_up paged_image, paged_start, paged_end
        bl      run

#elif defined(ONE_LOOP)
// It fills both sections, from a symbol that is not tied to either, and calls through registers.
        ldr     r0, =power_up
        blx     r0
        copy_up text_end, data_start, bss_start
        b       3f
        .ltorg
3:      ldr     r0, =run
        bx      r0

#elif defined(SUBROUTINE)
// The second section's RAM comes on only after the first is copied.
        ldr     r0, =data_start
        ldr     r1, =data_end
        ldr     r2, =data_image
        bl      copy_down
        bl      power_up_paged
        ldr     r0, =paged_start
        ldr     r1, =paged_end
        ldr     r2, =paged_image
        bl      copy_down
        bl      run
        b       .
copy_down:
        subs    r1, r0
1:      subs    r1, #4
        bmi     2f
        ldr     r3, [r2, r1]
        str     r3, [r0, r1]
        b       1b
2:      bx      lr

#elif defined(TABLE)
        bl      power_up
        ldr     r4, =copies
1:      ldm     r4!, {r0-r2}
        b       3f
2:      ldm     r0!, {r3}
        stm     r1!, {r3}
3:      subs    r2, #1
        bpl     2b
        ldr     r0, =copies_end
        cmp     r4, r0
        bne     1b
        bl      run

#elif defined(BODY)
        BODY
#endif
