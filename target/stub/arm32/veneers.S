// How the stub's Thumb code calls ARM code. A linker would use BLX with an immediate, which an
// ARM1176 can get wrong (erratum 760522). So the calls are linked to these, which change state
// with BX. The build lists the functions in PIGGY_ARM_FUNCTIONS.
        .syntax unified

.irp name, PIGGY_ARM_FUNCTIONS
        .section .text.__wrap_\name, "ax", %progbits
        .p2align 2
        .global __wrap_\name
        .hidden __wrap_\name
        .thumb
        .thumb_func
__wrap_\name:
        bx      pc
        mov     r8, r8
        .arm
        b       \name
.endr
