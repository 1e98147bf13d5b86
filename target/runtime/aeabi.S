// The helpers of the ARM run-time ABI that clang calls in piggy's device code.
#ifdef __arm__
        .syntax unified
        .arm

.macro  helper first, others:vararg
        .section .text.\first, "ax", %progbits
        .p2align 2
  .irp  name, \first, \others
        .global \name
        .hidden \name
        .type   \name, %function
\name:
  .endr
.endm

helper __aeabi_memcpy, __aeabi_memcpy4, __aeabi_memcpy8
        b       memcpy

helper __aeabi_memmove, __aeabi_memmove4, __aeabi_memmove8
        b       memmove

// The size comes before the value here.
helper __aeabi_memset, __aeabi_memset4, __aeabi_memset8
        mov     r3, r1
        mov     r1, r2
        mov     r2, r3
        b       memset

helper __aeabi_memclr, __aeabi_memclr4, __aeabi_memclr8
        mov     r2, r1
        mov     r1, #0
        b       memset

// r0 / r1: the quotient in r0 and the remainder in r1, a bit a round from the highest possible.
helper __aeabi_uidiv, __aeabi_uidivmod
        clz     r2, r1
        clz     r3, r0
        subs    r2, r2, r3
        mov     r3, #0
        bmi     2f
1:      cmp     r0, r1, lsl r2
        subhs   r0, r0, r1, lsl r2
        adc     r3, r3, r3
        subs    r2, r2, #1
        bpl     1b
2:      mov     r1, r0
        mov     r0, r3
        bx      lr
#endif
