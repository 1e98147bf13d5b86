/* Code runs from flash, and .data is copied to RAM. The test defines where the two are. */
MEMORY {
  FLASH (rx) : ORIGIN = flash_start, LENGTH = 256K
  RAM (rwx)  : ORIGIN = ram_start, LENGTH = 64K
}
ENTRY(reset)

SECTIONS {
  .text : {
    KEEP(*(.vectors))
    *(.text .text.*)
    KEEP(*(.init))
    KEEP(*(.fini))
    *(.rodata .rodata.*)
    KEEP(*(.eh_frame))
  } >FLASH
  .ARM.extab : { *(.ARM.extab*) } >FLASH
  .ARM.exidx : {
    __exidx_start = .;
    *(.ARM.exidx*)
    __exidx_end = .;
  } >FLASH
  .init_array : ALIGN(4) {
    PROVIDE_HIDDEN(__init_array_start = .);
    KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*)))
    KEEP(*(.init_array .ctors))
    PROVIDE_HIDDEN(__init_array_end = .);
  } >FLASH
  .fini_array : {
    PROVIDE_HIDDEN(__fini_array_start = .);
    KEEP(*(.fini_array))
    PROVIDE_HIDDEN(__fini_array_end = .);
  } >FLASH
  .tdata : ALIGN(16) { tls_image = .; *(.tdata .tdata.*) } >FLASH
  .tbss : { *(.tbss .tbss.*) } >FLASH
  tls_image_size = SIZEOF(.tdata);

  .data : ALIGN(8) {
    data_start = .;
    *(.ramfunc*)
    *(.data .data.* .tm_clone_table)
    . = ALIGN(4);
  } >RAM AT>FLASH
  .got : { *(.got.plt .got) data_end = .; } >RAM AT>FLASH
  data_load = LOADADDR(.data);
  .bss : ALIGN(8) {
    __bss_start__ = .;
    *(.bss .bss.* COMMON)
    . = ALIGN(8);
    __bss_end__ = .;
  } >RAM
  PROVIDE(end = .);
  PROVIDE(__end__ = .);
  __stack = ORIGIN(RAM) + LENGTH(RAM);
}
