/* The outline of Linux's own script. piggy takes TEXT_OFFSET from _text, and the memory that the
   kernel needs beyond its Image from _end. */
ENTRY(stext)
SECTIONS {
  . = 0xc0008000;
  .head.text : { _text = .; *(.head.text) }
  .text : { *(.text .text.*) }
  .rodata : { *(.rodata .rodata.*) }
  .data : { *(.data .data.*) _edata = .; }
  .bss : { __bss_start = .; *(.bss .bss.*) __bss_stop = .; }
  _end = .;
  /DISCARD/ : { *(.ARM.exidx*) }
}
