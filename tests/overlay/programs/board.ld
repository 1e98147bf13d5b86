/* memory.ld has the regions FLASH and RAM, and overlays.ld the sections under test. */
INCLUDE memory.ld
ENTRY(reset)

SECTIONS {
  .vectors : { KEEP(*(.vectors)) } >FLASH
  INCLUDE overlays.ld
  .text : { *(.text .text.* .rodata .rodata.* .ARM.extab*) } >FLASH
  .ARM.exidx : { __exidx_start = .; *(.ARM.exidx*) __exidx_end = .; } >FLASH
  .init_array : ALIGN(4) { __init_array_start = .; KEEP(*(.init_array*)) __init_array_end = .; } >FLASH
  .ramfunc : ALIGN(8) { data_start = .; *(.ramfunc) . = ALIGN(8); } >RAM AT>FLASH
  data_image = LOADADDR(.ramfunc);
  .data : ALIGN(8) { *(.data .data.* .got .got.plt) . = ALIGN(8); data_end = .; } >RAM AT>FLASH
  .last : { *(.last) } >FLASH
  .bss : { bss_start = .; *(.bss .bss.* COMMON) bss_end = .; } >RAM
  end = ALIGN(8);
  stack_top = ORIGIN(RAM) + LENGTH(RAM);
}
