// Starts a function in a section of its own, so that the link can drop it.
.macro  function name
        .section .text.\name, "ax", %progbits
        .p2align 2
        .global \name
        .hidden \name
        .type   \name, %function
\name:
.endm
