/* One layout for both emulators. Each arena is a segment of its own, so under qemu-user the holes
   between them are guard pages. The addresses lie in the RAM of QEMU's virt board. */
ENTRY(_start)
PHDRS { text PT_LOAD; data PT_LOAD; input PT_LOAD; output PT_LOAD; workspace PT_LOAD; }
SECTIONS {
  .text 0x40200000 : { text_start = .; LONG(0) *(.text .text.*) } :text
  .rodata : { *(.rodata .rodata.*) } :text
  .data ALIGN(64K) : { LONG(0) *(.data .data.* .got) } :data
  .bss : { *(.bss .bss.*) . = ALIGN(16) + 64K; stack_top = .; } :data
  .input 0x41000000 (NOLOAD) : { . += 64M; } :input
  .output 0x46000000 (NOLOAD) : { . += 64M; } :output
  .workspace 0x4b000000 (NOLOAD) : { . += 64M; } :workspace
  /DISCARD/ : { *(.ARM.exidx*) }
}
