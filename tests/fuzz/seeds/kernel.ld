ENTRY(stext)
SECTIONS {
  . = 0xc0008000;
  .head.text : { _text = .; *(.head.text) }
  .rodata : { *(.rodata) }
  stored = .;
  .data 0xffff0000 : AT(stored) { *(.data) }
  . = stored + SIZEOF(.data);
  .bss : AT(.) { *(.bss) }
  _end = .;
  /DISCARD/ : { *(.comment) }
}
