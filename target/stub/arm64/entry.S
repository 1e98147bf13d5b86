// The Image header, and the few steps that C++ cannot take. The tool fills in the header's offset,
// size and flags, and the table.
#include "abi/checksum.h"
#include "abi/efi.h"
#include "abi/zimage.h"
#include "stub/function.inc"

        .section .head, "ax", %progbits
        .global piggy_start
        .hidden piggy_start
        .type   piggy_start, %function
piggy_start:
#ifdef PIGGY_EFI
        ccmp    x18, #0, #0xd, pl       // reads as "MZ", and changes only the flags
#endif
        b       .Lentered
        .org    0x38
        .ascii  "ARM\x64"
#ifdef PIGGY_EFI
        .word   PIGGY_EFI_HEADER_OFFSET
#endif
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

// The twin of abi::checksum.
function piggy_checksum
        add     x1, x0, x1
        mov     w3, #PIGGY_CHECKSUM_FACTOR & 0xffff
        movk    w3, #PIGGY_CHECKSUM_FACTOR >> 16, lsl #16
        b       2f
1:
  .rept 2
        ldp     w4, w5, [x0]
        ldp     w6, w7, [x0, #8]
        ldp     w8, w9, [x0, #16]
        ldp     w10, w11, [x0, #24]
        add     x0, x0, #32
    .irp word, w4, w5, w6, w7, w8, w9, w10, w11
        ror     w2, w2, #7
        add     w2, w2, \word
    .endr
        mul     w2, w2, w3
  .endr
2:      cmp     x0, x1
        b.lo    1b
        mov     w0, w2
        ret

#ifdef PIGGY_EFI
        // UEFI brings its own stack, so this one can fill the page of the headers.
        .section .head
        .org    PIGGY_EFI_FACTS_OFFSET
        .org    PIGGY_EFI_HEADERS_END
#else
        .section .first_stack, "a", %progbits
#endif
        .p2align 6
piggy_first_stack:
        .space  PIGGY_FIRST_STACK_SIZE
.Lfirst_stack_top:
