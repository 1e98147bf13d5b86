/* All code but the start-up code runs from RAM. Nothing here knows of overlays. */
MEMORY {
  FLASH : ORIGIN = 0, LENGTH = 256K
  RAM : ORIGIN = 0x20000000, LENGTH = 64K
}
ENTRY(reset)

SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text.reset .rodata .rodata.*) } >FLASH
  .paged : ALIGN(4) {
    __paged_start = .;
    *(.text .text.*)
    __paged_end = .;
  } >RAM AT>FLASH
  __paged_image = LOADADDR(.paged);
  .data : ALIGN(4) { __data_start = .; *(.data .data.*) __data_end = .; } >RAM AT>FLASH
  __data_image = LOADADDR(.data);
  .bss : { __bss_start = .; *(.bss .bss.* COMMON) __bss_end = .; } >RAM
  __stack_top = ORIGIN(RAM) + LENGTH(RAM);
  /DISCARD/ : { *(.ARM.exidx*) }
}
