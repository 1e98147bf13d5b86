/* A microcontroller with two overlays. */
OUTPUT_FORMAT("elf32-littlearm", "elf32-bigarm", "elf32-littlearm")
OUTPUT_ARCH(arm)
ENTRY(_start)
MEMORY {
  FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 64K
  RAM (!rx) : org = 0x20000000, len = 16K
}
REGION_ALIAS("CODE", FLASH)
stack_size = DEFINED(stack_size) ? stack_size : 0x400;

SECTIONS {
  .text : {
    KEEP(*(.vectors))
    *(.text .text.*)
    *(SORT_BY_ALIGNMENT(.rodata*))
    . = ALIGN(4);
    PROVIDE_HIDDEN(__init_array_start = .);
    KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*)))
  } >CODE =0xff
  .ARM.exidx : { *(.ARM.exidx*) } >FLASH
  .data : ALIGN(4) { __data_start = .; *(.data*) __data_end = .; } >RAM AT>FLASH
  __data_load = LOADADDR(.data);
  OVERLAY : {
    .first { *(.first) }
    .second { *(.second) . = ALIGN(8); }
  } >RAM AT>FLASH
  .bss (NOLOAD) : { *(.bss*) *(COMMON) . += stack_size; } >RAM
  __stack_top = ORIGIN(RAM) + LENGTH(RAM);
  ASSERT(SIZEOF(.bss) < 8K, "too much bss")
  /DISCARD/ : { *(.comment) }
}
