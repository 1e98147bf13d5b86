/* Two sections that start-up code copies, with the symbols and the table for every way to do so. */
INCLUDE memory.ld
ENTRY(reset)

SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text .text.* .rodata*) } >FLASH
  .copies : ALIGN(4) {
    copies = .;
    LONG(text_end) LONG(data_start) LONG((data_end - data_start) / 4)
    LONG(LOADADDR(.paged)) LONG(paged_start) LONG(SIZEOF(.paged) / 4)
    copies_end = .;
  } >FLASH
  text_end = .;
  .data : { data_start = .; *(.data*) . = ALIGN(4); data_end = .; } >RAM AT>FLASH
  data_image = LOADADDR(.data);
  data_image_end = data_image + SIZEOF(.data);
  .paged : { paged_start = .; *(.paged) . = ALIGN(4); paged_end = .; } >RAM AT>FLASH
  paged_image = LOADADDR(.paged);
  OVERLAY : { .ov.a { *(.ov.a) } } >RAM AT>FLASH
  .bss : ALIGN(4) { bss_start = .; *(.bss*) . = ALIGN(4); bss_end = .; } >RAM AT>RAM
  stack_top = ORIGIN(RAM) + LENGTH(RAM);
  /DISCARD/ : { *(.ARM.exidx*) }
}
