#include "link/arm/abi/default_script.h"

namespace piggy::link {
namespace {

// For a program that is loaded where it runs, by a debugger, an emulator or a boot loader. The
// symbols are those that newlib's crt0, its sbrk and libgcc's unwinder ask for, and the addresses
// come out as with GNU ld.
constexpr const char* kFixedStart = R"(ENTRY(_start)
SECTIONS {
  PROVIDE(__executable_start = SEGMENT_START("text-segment", 0x8000));
  . = SEGMENT_START("text-segment", 0x8000);
  .interp : { *(.interp) }
  .note.gnu.build-id : { *(.note.gnu.build-id) }
  .rel.dyn : { *(.rel.iplt) }
)";
constexpr const char* kMovableStart = R"(ENTRY(_start)
SECTIONS {
  PROVIDE(__executable_start = SEGMENT_START("text-segment", 0));
  . = SEGMENT_START("text-segment", 0) + SIZEOF_HEADERS;
  .interp : { *(.interp) }
  .note.gnu.build-id : { *(.note.gnu.build-id) }
  .hash : { *(.hash) }
  .dynsym : { *(.dynsym) }
  .dynstr : { *(.dynstr) }
  .rel.dyn : { *(.rel.*) }
)";
constexpr const char* kRest = R"(  .init : { KEEP(*(SORT_NONE(.init))) }
  .iplt : { *(.iplt) }
  .text : {
    *(.text.unlikely .text.*_unlikely .text.unlikely.*)
    *(.text.exit .text.exit.*)
    *(.text.startup .text.startup.*)
    *(.text.hot .text.hot.*)
    *(SORT_BY_NAME(.text.sorted.*))
    *(.text .stub .text.* .gnu.linkonce.t.*)
    *(.glue_7t .glue_7 .vfp11_veneer .v4_bx)
  }
  .fini : { KEEP(*(SORT_NONE(.fini))) }
  PROVIDE(etext = .);
  PROVIDE(_etext = .);
  PROVIDE(__etext = .);

  .rodata : { *(.rodata .rodata.* .gnu.linkonce.r.*) }
  .rodata1 : { *(.rodata1) }
  .ARM.extab : { *(.ARM.extab* .gnu.linkonce.armextab.*) }
  .ARM.exidx : {
    PROVIDE_HIDDEN(__exidx_start = .);
    *(.ARM.exidx* .gnu.linkonce.armexidx.*)
    PROVIDE_HIDDEN(__exidx_end = .);
  }
  .eh_frame : ONLY_IF_RO { KEEP(*(.eh_frame)) *(.eh_frame.*) }
  .gcc_except_table : ONLY_IF_RO { *(.gcc_except_table .gcc_except_table.*) }

  /* Data gets a page of its own in memory, but can share one with the code in the file. */
  . = ALIGN(CONSTANT(MAXPAGESIZE)) + . % CONSTANT(MAXPAGESIZE);

  .eh_frame : ONLY_IF_RW { KEEP(*(.eh_frame)) *(.eh_frame.*) }
  .gcc_except_table : ONLY_IF_RW { *(.gcc_except_table .gcc_except_table.*) }
  .tdata : {
    PROVIDE_HIDDEN(__tdata_start = .);
    *(.tdata .tdata.* .gnu.linkonce.td.*)
  }
  .tbss : { *(.tbss .tbss.* .gnu.linkonce.tb.*) }

  .preinit_array : {
    PROVIDE_HIDDEN(__preinit_array_start = .);
    KEEP(*(.preinit_array))
    PROVIDE_HIDDEN(__preinit_array_end = .);
  }
  /* The .ctors and .dtors of crtbegin and crtend are only the end marks of the older lists. */
  .init_array : {
    PROVIDE_HIDDEN(__init_array_start = .);
    KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) SORT_BY_INIT_PRIORITY(.ctors.*)))
    KEEP(*(.init_array EXCLUDE_FILE(*crtbegin.o *crtbegin?.o *crtend.o *crtend?.o) .ctors))
    PROVIDE_HIDDEN(__init_array_end = .);
  }
  .fini_array : {
    PROVIDE_HIDDEN(__fini_array_start = .);
    KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*) SORT_BY_INIT_PRIORITY(.dtors.*)))
    KEEP(*(.fini_array EXCLUDE_FILE(*crtbegin.o *crtbegin?.o *crtend.o *crtend?.o) .dtors))
    PROVIDE_HIDDEN(__fini_array_end = .);
  }
  .ctors : { KEEP(*crtbegin.o(.ctors)) KEEP(*crtbegin?.o(.ctors)) KEEP(*(.ctors)) }
  .dtors : { KEEP(*crtbegin.o(.dtors)) KEEP(*crtbegin?.o(.dtors)) KEEP(*(.dtors)) }
  .jcr : { KEEP(*(.jcr)) }

  .data.rel.ro : {
    *(.data.rel.ro.local* .gnu.linkonce.d.rel.ro.local.*)
    *(.data.rel.ro .data.rel.ro.* .gnu.linkonce.d.rel.ro.*)
  }
  .dynamic : { *(.dynamic) }
  .got : { *(.got.plt .igot.plt) *(.got) }
  .data : {
    __data_start = .;
    *(.data .data.* .gnu.linkonce.d.*)
  }
  .data1 : { *(.data1) }
  _edata = .;
  PROVIDE(edata = .);

  /* Loaded once, and not set again by a restart. */
  .persistent : {
    . = ALIGN(4);
    PROVIDE(__persistent_start = .);
    *(.persistent .persistent.* .gnu.linkonce.p.*)
    . = ALIGN(4);
    PROVIDE(__persistent_end = .);
  }

  /* Orphans with contents go before a move of dot, and so stay out of what crt0 clears. */
  . = .;
  __bss_start = .;
  __bss_start__ = .;
  .bss : {
    *(.bss .bss.* .gnu.linkonce.b.*)
    *(COMMON)
    . = ALIGN(. != 0 ? 4 : 1);
  }
  _bss_end__ = .;
  __bss_end__ = .;

  .noinit (NOLOAD) : {
    . = ALIGN(4);
    PROVIDE(__noinit_start = .);
    *(.noinit .noinit.* .gnu.linkonce.n.*)
    . = ALIGN(4);
    PROVIDE(__noinit_end = .);
  }

  /* The heap starts here. */
  . = ALIGN(4);
  __end__ = .;
  _end = .;
  PROVIDE(end = .);

  .stack 0x80000 : {
    _stack = .;
    *(.stack)
  }

  .comment 0 : { *(.comment) }
  .debug_line 0 : { *(.debug_line .debug_line.* .debug_line_end) }
  .ARM.attributes 0 : { KEEP(*(.ARM.attributes)) }
  /DISCARD/ : { *(.note.GNU-stack .gnu_debuglink .gnu.lto_*) }
}
)";

// Sections are joined only by name, which leaves every choice to the final link. All that these
// statements add to that is an order.
constexpr const char* kPartial = R"(SECTIONS {
  .interp 0 : { *(.interp) }
  .note.gnu.build-id 0 : { *(.note.gnu.build-id) }
  .init 0 : { KEEP(*(SORT_NONE(.init))) }
  .text 0 : { *(.text .stub) }
  .fini 0 : { KEEP(*(SORT_NONE(.fini))) }
  .rodata 0 : { *(.rodata) }
  .ARM.extab 0 : { *(.ARM.extab) }
  .ARM.exidx 0 : { *(.ARM.exidx) }
  .eh_frame 0 : { KEEP(*(.eh_frame)) }
  .gcc_except_table 0 : { *(.gcc_except_table) }
  .tdata 0 : { *(.tdata) }
  .tbss 0 : { *(.tbss) }
  .data 0 : { *(.data) }
  .persistent 0 : { *(.persistent) }
  .bss 0 : { *(.bss) }
  .noinit 0 (NOLOAD) : { *(.noinit) }
  .comment 0 : { *(.comment) }
  .debug_info 0 : { *(.debug_info) }
  .debug_abbrev 0 : { *(.debug_abbrev) }
  .debug_macro 0 : { *(.debug_macro) }
}
)";

}  // namespace

script::Source default_script(DefaultScript kind) {
  const std::string start = kind == DefaultScript::fixed ? kFixedStart : kMovableStart;
  return {"the default script", kind == DefaultScript::partial ? kPartial : start + kRest};
}

}  // namespace piggy::link
