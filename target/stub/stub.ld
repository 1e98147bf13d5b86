/* One blob that runs at any address. Anything that would need fixing up fails the link. */
ENTRY(piggy_start)

SECTIONS {
  .text 0 : {
    KEEP(*(.head))
    *(.text .text.*)
    KEEP(*(.rodata.piggy_decoder_workspace))
    *(.rodata .rodata.*)
    KEEP(*(.first_stack))
  }
  .writable : { *(.data .data.* .bss .bss.* COMMON .got .got.plt .init_array) }
  .fixups : { *(.rel.dyn .rela.dyn) }
  .ARM.attributes 0 : { *(.ARM.attributes) }
  .symtab 0 : { *(.symtab) }
  .strtab 0 : { *(.strtab) }
  .shstrtab 0 : { *(.shstrtab) }
  /DISCARD/ : { *(.ARM.exidx* .eh_frame .dynamic .dynsym .dynstr .hash .gnu.hash .comment .note.*) }
}

ASSERT(SIZEOF(.writable) == 0, "the stub has a writable global, a table of pointers or a GOT")
ASSERT(SIZEOF(.fixups) == 0, "the stub has an absolute relocation")
