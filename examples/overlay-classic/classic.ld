/* Four functions take turns at 0x8200. This board has RAM there. */
ENTRY(reset)

SECTIONS {
  .text 0 : { KEEP(*(.vectors)) *(.text .text.* .rodata .rodata.*) }

  OVERLAY 0x8200 : AT(0x8280) { .test1 { *(.test1) } }
  OVERLAY 0x8200 : AT(0x8300) { .test2 { *(.test2) } }
  OVERLAY 0x8200 : AT(0x8380) { .test3 { *(.test3) } }
  OVERLAY 0x8200 : AT(0x8400) { .test4 { *(.test4) } }

  .bss 0x20000000 : AT(0x20000000) {
    __bss_start = .;
    *(.bss .bss.* COMMON)
    __bss_end = .;
  }
  __stack_top = 0x20010000;
}
