// The Image header, and the few steps that C++ cannot take. The tool fills in the header's offset,
// size and flags, and the table.
#include "abi/zimage.h"
#include "stub/function.inc"

        .section .head, "ax", %progbits
        .global piggy_start
        .hidden piggy_start
        .type   piggy_start, %function
piggy_start:
        b       .Lentered
        .org    0x38
        .ascii  "ARM\x64"
        .org    PIGGY_DESCRIPTOR_OFFSET + PIGGY_DESCRIPTOR_SIZE
        .word   0                       // ends the table

.Lentered:
        msr     daifset, #0xf

        // A big-endian loader, such as a kernel that uses kexec, leaves its byte order behind.
        mrs     x1, CurrentEL
        tbz     x1, #3, 1f
        mrs     x1, sctlr_el2
        bic     x1, x1, #1 << 25
        msr     sctlr_el2, x1
        b       2f
1:      mrs     x1, sctlr_el1
        bic     x1, x1, #1 << 25
        msr     sctlr_el1, x1
2:      isb

        mov     x2, x0                  // the device tree
        mov     x1, xzr                 // there is no machine number
        adr     x0, piggy_start
        adr     x3, .Lfirst_stack_top
        and     sp, x3, #~15
        bl      piggy_boot

function piggy_call_on_stack
        mov     sp, x3
        add     x1, x1, x2
        br      x1

function piggy_enter_kernel
        mov     x4, x0
        mov     x0, x2
        mov     x1, xzr
        mov     x2, xzr
        mov     x3, xzr
        br      x4

function piggy_halt
1:      b       1b

        .section .first_stack, "a", %progbits
        .p2align 6
piggy_first_stack:
        .space  PIGGY_FIRST_STACK_SIZE
.Lfirst_stack_top:
