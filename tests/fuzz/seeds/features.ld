SEARCH_DIR(.) EXTERN(unused) GROUP(AS_NEEDED(-lhelp)) NOCROSSREFS(.first .table)
PHDRS {
  headers PT_PHDR PHDRS;
  code PT_LOAD FILEHDR PHDRS FLAGS(5);
  data PT_LOAD AT(0x18000);
}
SECTIONS {
  . = SEGMENT_START("text-segment", 0x10000) + SIZEOF_HEADERS;
  .text : SUBALIGN(4) { *(EXCLUDE_FILE(*crt?.o) .text*) libhelp.a:*(.rodata*) } :code
  .table (READONLY) : ONLY_IF_RO {
    BYTE(1) SHORT(-2) LONG(ADDR(.text) >> 1) QUAD(MAX(1, 2) % 3) FILL(0x1234)
    . = ALIGN(., 16);
    INPUT_SECTION_FLAGS(SHF_ALLOC & !SHF_WRITE) *(SORT(.[fsv]*))
  }
  . = DATA_SEGMENT_ALIGN(CONSTANT(MAXPAGESIZE), CONSTANT(COMMONPAGESIZE));
  .data : ALIGN_WITH_INPUT { *(.data*) CONSTRUCTORS } :data
  . = DATA_SEGMENT_END(.);
  HIDDEN(bits = LOG2CEIL(ALIGNOF(.data)) << 2 | ~ABSOLUTE(.) & 010);
  PROVIDE(end = NEXT(8) / 2 >= 1M || !bits);
  .debug_info 0 (INFO) : { *(.debug_info) } :NONE
}
