// The zImage's header, and the few steps that C++ cannot take. The tool fills in the header's sizes
// and its table.
#include "abi/checksum.h"
#include "abi/efi.h"
#include "abi/zimage.h"
#include "stub/function.inc"

        .syntax unified
        .arm

        .section .head, "ax", %progbits
        .global piggy_start
        .hidden piggy_start
        .type   piggy_start, %function
piggy_start:
.Lstart:
#ifdef PIGGY_EFI
        .rept   2                       // reads as "MZ", and the second undoes the first
        eor     r5, r5, #0x4d000
        .endr
#endif
        .rept   8 - (. - .Lstart) / 4   // old loaders patch these, or jump over them
        mov     r0, r0
        .endr
        b       .Lentered
        .word   0x016f2818, 0, 0        // magic, start, end
        .word   0x04030201              // byte order
        .word   0x45454545, PIGGY_TABLE_OFFSET
#ifdef PIGGY_EFI
        .word   PIGGY_EFI_HEADER_OFFSET
#endif
        .org    PIGGY_DESCRIPTOR_OFFSET + PIGGY_DESCRIPTOR_SIZE
        .word   0                       // ends the table

.Lentered:
        mrs     r0, cpsr
        orr     r0, r0, #0xc0           // masks IRQ and FIQ
        msr     cpsr_c, r0
        adr     r0, .Lstart
        ldr     r3, .Lstack_offset
.Lhere: add     r3, pc, r3

        // With a fixed kernel address, the zImage may lie in flash, and its own stack with it. It is
        // taken to be in RAM if it lies less than 128 MiB above the kernel, or reaches up to it
        // (with 1 MiB for an appended tree). Otherwise the stack goes where the kernel's first page
        // tables will.
        ldr     r4, [r0, #PIGGY_DESCRIPTOR_OFFSET + PIGGY_DESCRIPTOR_KERNEL_ADDRESS]
        ldr     r5, [r0, #PIGGY_DESCRIPTOR_OFFSET + PIGGY_DESCRIPTOR_FILE_SIZE]
        add     r5, r5, #1 << 20
        add     r6, r0, r5
        sub     r6, r6, r4
        add     r5, r5, #128 << 20
        cmp     r4, #0
        beq     1f
        cmp     r6, r5
        movhs   r3, r4
1:      bic     sp, r3, #7
        ldr     r4, .Lboot_offset
        add     r4, r0, r4
        bx      r4
.Lboot_offset:
        .word   piggy_boot - .Lstart
.Lstack_offset:
        .word   .Lfirst_stack_top - (.Lhere + 8)

function piggy_mask_interrupts
        mrs     r0, cpsr
        orr     r0, r0, #0xc0
        msr     cpsr_c, r0
        bx      lr

function piggy_call_on_stack
        mov     sp, r3
        add     r1, r1, r2
        bx      r1

function piggy_enter_kernel
        mov     r3, r0
        mov     r0, #0
        bx      r3

function piggy_halt
1:      b       1b

// The twin of abi::checksum.
function piggy_checksum
        push    {r4-r11}
        add     r1, r0, r1
        ldr     r3, =PIGGY_CHECKSUM_FACTOR
        b       2f
1:      pld     [r0, #256]
  .rept 2
        ldm     r0!, {r4-r11}
    .irp word, r4, r5, r6, r7, r8, r9, r10, r11
        add     r2, \word, r2, ror #7
    .endr
        mul     r2, r3, r2
  .endr
2:      cmp     r0, r1
        blo     1b
        mov     r0, r2
        pop     {r4-r11}
        bx      lr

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
#ifdef PIGGY_EFI
        .org    PIGGY_EFI_CODE_OFFSET
#endif
