// A call of the program's start-up code is led through one of these, which first unpacks the data
// that the code believes it has just copied. The callee may be a label in assembly code, so only
// the flags change. src/link/overlay/packing/start_up.h tells the rest.
#include "stub/function.inc"

        .syntax unified
        .thumb

.irp n, 0, 1, 2, 3, 4, 5, 6, 7
function __piggy_start_up_\n
#ifdef __ARM_FEATURE_BTI_DEFAULT
        hint.w  #0x0f                   // bti
#endif
        sub     sp, #8
        push    {r0-r3}
        mov     r0, r12
        mov     r1, lr
        push    {r0, r1}
        ldr     r0, 2f
        str     r0, [sp, #28]
        ldr     r0, 1f
        bl      __piggy_unpack_some_data
        pop     {r0, r1}
        mov     r12, r0
        mov     lr, r1
        pop     {r0-r3}
        add     sp, #4
        pop     {pc}                    // a return needs no landing pad

        .p2align 2
        .weak   __piggy_start_up_rows_\n
        .hidden __piggy_start_up_rows_\n
__piggy_start_up_rows_\n:               // the linker defines it anew, as a number
1:      .word   __piggy_start_up_rows_\n
2:      .word   0                       // the linker relocates it to the callee
        .size   __piggy_start_up_\n, . - __piggy_start_up_\n
.endr
