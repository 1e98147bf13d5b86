// Cache maintenance by address. It is assembly so that it is sure to store nothing.
#include "stub/function.inc"

// x0: start, x1: end, x2: the line size
.macro  flush_lines
        dsb     sy
        b       2f
1:
  .rept 4
        dc      civac, x0
        add     x0, x0, x2
  .endr
2:      cmp     x0, x1
        b.lo    1b
        dsb     sy
.endm

function piggy_flush_lines
        flush_lines
        ret

// x3: the control register's new value, x4: whether it is that of EL2
// Falkor fetches from wrong addresses unless an ISB comes right before the MMU goes off (E1041).
function piggy_flush_and_switch
        flush_lines
        cbz     x4, 3f
        isb
        msr     sctlr_el2, x3
        isb
        ret
3:      isb
        msr     sctlr_el1, x3
        isb
        ret
