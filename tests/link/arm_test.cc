// Relocations, veneers, unwind tables and attributes.
#include "link/workshop.h"

namespace piggy::test {
namespace {

class Arm : public Workshop {};

TEST_F(Arm, EachRelocationGivesWhatGnuLdGives) {
  assemble("a", R"(
    function _start
    bl arm; blx arm; bl thumb; blx thumb; b arm; blne arm; bl absent; bne absent
    movw r0, #:lower16:thumb; movt r0, #:upper16:thumb
    movw r0, #:lower16:(data - 8); movt r0, #:upper16:(data - 8)
    movw r0, #:lower16:(data - .); movt r0, #:upper16:(data - .)
    add r0, pc, #:pc_g0_nc:(data - 8); add r0, r0, #:pc_g1_nc:(data - 4); add r0, r0, #:pc_g2:(data)
    ldr r0, [r0, #:pc_g2:(data)]; ldrh r0, [r0, #:pc_g2:(data)]; ldc p5, c0, [r0, #:pc_g2:(data)]
    add r0, pc, #:pc_g0:(before - 8); ldr r0, [pc, #:pc_g0:(before - 8)]
    ldrd r0, r1, [pc, #:pc_g0:(arm - 8)]
    .word data + 4, thumb, thumb - ., data(target1), data(target2),  absent
    .reloc ., R_ARM_PREL31, thumb; .word 0x80000004
    .short small; .byte small, 0
    .word data(GOT), data(GOTOFF), data(GOT_PREL), _GLOBAL_OFFSET_TABLE_ - .
    .word local(TPOFF), local(TLSLDO)
    .thumb
    bl arm; blx arm; bl thumb; blx thumb; b.w thumb; bne.w thumb; b.n thumb; bne.n thumb; bl absent
    bl before; b.w before; beq.w before
    movw r0, #:lower16:thumb; movt r0, #:upper16:thumb
    movw r0, #:lower16:(data - .); movt r0, #:upper16:(data - .)
    .reloc ., R_ARM_THM_PC12, arm; ldr.w r0, [pc, #-4]
    .reloc ., R_ARM_THM_ALU_PREL_11_0, arm; subw r0, pc, #4
    .reloc ., R_ARM_THM_PC8, arm; ldr.n r0, [pc, #1020]
    movs r0, #:upper8_15:data; adds r0, #:upper0_7:data; adds r0, #:lower8_15:data
    adds r0, #:lower0_7:thumb
    .weak absent)");
  assemble("first", ".global before; before: nop");
  assemble("b", R"(
    function arm; bx lr
    .thumb; nop; function thumb; bx lr
    .data; .space 0x124; .global data; data: .word 0
    .section .tdata, "awT"; .balign 32; .word 1; .global local; local: .word 2
    .global small; small = 0x55)");
  write("s.ld",
        "SECTIONS { .text 0x8000 : { *(.text) } .data 0x2345000 : { *(.data) }"
        " .got : { *(.got.plt) *(.got) } .tdata : { *(.tdata) } }");
  expect_as_gnu("-T s.ld first.o a.o b.o");
  expect_as_gnu("-T s.ld first.o a.o b.o --target1-rel --target2=abs");
}

// Each of the four functions adds its own bit, and calls or jumps to the next.
TEST_F(Arm, EveryKindOfBranchArrivesOnEveryCore) {
  const std::pair<const char*, const char*> cores[] = {
      {"armv4t", "ti925t"}, {"armv5te", "arm926"}, {"armv6", "arm1176"}, {"armv7-a", "cortex-a9"}};
  const auto caller = [](const char* name, int bit, const char* callee) {
    return fmt::format("function {}; adds r0, #{}; push {{lr}}; bl {}; pop {{r1}}; bx r1\n", name,
                       bit, callee);
  };
  for (const auto& [arch, cpu] : cores) {
    assemble("a",
             std::string("function _start; movs r0, #0; bl one") + kExit +
                 ".section .a, \"ax\"; .arm;" + caller("one", 1, "two") +
                 ".section .b, \"ax\"; .thumb;" + caller("two", 2, "three") +
                 ".section .c, \"ax\"; .thumb;" + caller("three", 4, "four") +
                 ".section .d, \"ax\"; .arm; function four; adds r0, #8; bne five\n"
                 ".section .e, \"ax\"; .thumb; function five; adds r0, #16; bx lr",
             fmt::format("-march={}", arch));
    for (const char* gap : {"0x10", "0x500000", "0x3000000"}) {
      write("s.ld",
            fmt::format("SECTIONS {{ .text 0x10000 : {{ *(.text) }} .a . + {0} : {{ *(.a) }}"
                        " .b . + {0} : {{ *(.b) }} .c ALIGN(4) + {0} : {{ *(.c) }}"
                        " .d ALIGN(4) + {0} : {{ *(.d) }} .e . + {0} : {{ *(.e) }} }}",
                        gap));
      for (const char* flag : {"", "--pic-veneer", "--no-fix-arm1176"}) {
        link(fmt::format("-T s.ld a.o {}", flag));
        EXPECT_EQ(exit_status(cpu), 31) << arch << " " << gap << " " << flag;
      }
    }
  }
}

TEST_F(Arm, ThumbOnlyVeneersKeepTheArguments) {
  write("s.ld",
        "ENTRY(_start) SECTIONS { .text 0x10000 : { *(.text) } .far 0x12345678 : { *(.far) } }");
  for (const char* cpu : {"cortex-m0", "cortex-m23", "cortex-m3"}) {
    for (const char* flags : {"\"ax\"", "\"0x20000006\""}) {
      assemble("a",
               fmt::format(".thumb; .section .start, {}; function _start; movs r0, #40; bl far {}"
                           ".section .far, \"ax\"; function far; adds r0, #2; bx lr",
                           flags, kExit),
               fmt::format("-mcpu={}", cpu));
      for (const char* flag : {"", "--pic-veneer"}) {
        link(fmt::format("-T s.ld a.o {}", flag));
        EXPECT_EQ(exit_status(), 42) << cpu << " " << flags << " " << flag;
      }
    }
  }
}

TEST_F(Arm, PoolsLieWithinALongSection) {
  std::string text = std::string(".thumb; function _start; movs r0, #0; beq.w last; udf\n");
  for (int filler = 0; filler < 40; ++filler) {
    text += fmt::format(".section .text.{}, \"ax\"; .space 0x80000\n", filler);
  }
  assemble("a", text + ".section .text.z, \"ax\"; function last; bl first" + kExit +
                    ".text; function first; movs r0, #7; bx lr");
  link("a.o");
  EXPECT_EQ(exit_status(), 7);
  EXPECT_THAT(symbols(), AllOf(HasSubstr("__last_veneer"), HasSubstr("__first_veneer")));
}

TEST_F(Arm, CallsShareAVeneer) {
  assemble("a", ".thumb; function _start; bl rom; bl rom; b.w rom", "-mcpu=cortex-m3");
  link("a.o --defsym rom=0x1fff0001");
  EXPECT_EQ(must("arm-none-eabi-objdump -d out | grep -c 'word.0x1fff0001'"), "1\n");
}

TEST_F(Arm, AValueThatDoesNotFitIsAnError) {
  assemble("a", "function _start; .short big; .size _start, 2");
  EXPECT_THAT(
      refusal("a.o --defsym big=0x10000"),
      HasSubstr("a.o:(.text+0x0) in _start: the reference to big does not fit R_ARM_ABS16"));
  link("a.o --defsym big=0xffff");
  assemble("b", ".thumb; function _start; b.n far");
  EXPECT_THAT(refusal("b.o -Ttext=0x1000 --defsym far=0x1804"), HasSubstr("16-bit branch"));
  link("b.o -Ttext=0x1000 --defsym far=0x1802");
}

TEST_F(Arm, UnwindTableIsSortedMergedAndEnded) {
  assemble("a", R"(
    .macro entry name, rule:vararg
    .section .text.\name, "ax"; function \name; .fnstart; \rule; bx lr; .fnend
    .endm
    entry e, .save {r4, lr}; entry a, .save {r4, lr}; entry b, .save {r4, lr}
    entry c, .cantunwind; entry d, .cantunwind; entry g, .save {r5, lr}
    .section .text.f, "ax"; function __aeabi_unwind_cpp_pr0; bx lr)");
  write("s.ld", "SECTIONS { .text : { *(SORT(.text*)) } .ARM.exidx : { *(.ARM.exidx*) } }");
  expect_as_gnu("-T s.ld a.o");
  EXPECT_THAT(must("arm-none-eabi-readelf -u out"), HasSubstr("contains 6 entries"));
  expect_as_gnu("-T s.ld a.o --no-merge-exidx-entries");
}

TEST_F(Arm, OrphanUnwindTablesAreMergedToo) {
  std::string text = ".thumb\n";
  for (int index = 0; index < 200; ++index) {
    text += fmt::format(
        ".section .text.f{0}, \"ax\"; function f{0}; .fnstart; .cantunwind; bx lr; .fnend\n",
        index);
  }
  assemble("a", text);
  write("s.ld",
        "MEMORY { F (rx) : ORIGIN = 0, LENGTH = 1K } SECTIONS { .text : { *(.text*) } >F }");
  expect_as_gnu("-T s.ld a.o");
}

TEST_F(Arm, ALabelWithoutATypeIsAWarning) {
  const std::string m3 = "-mcpu=cortex-m3";
  assemble("label", ".thumb; .global handler; handler: bx lr", m3);
  assemble("table", ".thumb; function _start; .word handler", m3);
  assemble("call", ".thumb; function _start; bl handler", m3);
  assemble("careful", ".thumb; function _start; .word handler + 1", m3);
  EXPECT_EQ(link("table.o label.o"),
            "warning: handler is Thumb code, but is not marked as a function\n"
            "  table.o:(.text+0x0) holds its address without the Thumb bit, so a call through that "
            "faults\n"
            "help: in the source of label.o, add: .type handler, %function\n");
  EXPECT_THAT(link("call.o label.o"), HasSubstr("not marked as a function"));
  EXPECT_EQ(link("careful.o label.o"), "");

  assemble("label", ".thumb; .global handler; handler: bx lr");
  assemble("call", "function _start; bl handler");
  EXPECT_THAT(link("call.o label.o"), HasSubstr("calls it in the wrong state"));
}

TEST_F(Arm, LabelsThatAreNoFunctionsDrawNoWarning) {
  assemble("labels", R"(
    .thumb; .global table, table_end, resume, blob, blob_end, handlers_end, callback, alias
    table: .word 0, _start
    table_end: alias: function idle; bkpt
    handlers_end: .balign 8
    function from_isr; bl idle
    resume: svc 0; b .; .balign 8
    callback: bx lr
    blob: movs r0, #0; bx lr
    blob_end:)",
           "-mcpu=cortex-m3");
  const auto said_of = [&](const std::string& body, const std::string& flags = "") {
    compile(
        "user",
        "extern char table[], table_end[], resume[], blob[], blob_end[], handlers_end[], alias[];"
        "void idle(void), from_isr(void), callback(void); void* volatile p;" +
            body,
        "-mcpu=cortex-m3 " + flags);
    return link("user.o labels.o");
  };
  EXPECT_EQ(said_of("void _start(void) { p = (void*)(table_end - table); }"), "");
  EXPECT_EQ(said_of("void _start(void) { p = handlers_end; }"), "");
  EXPECT_EQ(said_of("void _start(void) { p = from_isr; p = resume; }"), "");
  EXPECT_EQ(said_of("void _start(void) { p = blob; p = blob_end; }"), "");
  EXPECT_EQ(said_of("void _start(void) { ((void (*)(void))resume)(); }"), "");
  EXPECT_EQ(said_of("void _start(void) {} void* range[] = {blob, blob_end};"), "");

  const auto warns_of = [](const std::string& label) {
    return HasSubstr("warning: " + label + " is Thumb code, but is not marked as a function");
  };
  EXPECT_THAT(said_of("void _start(void) { p = callback; }"), warns_of("callback"));
  EXPECT_THAT(said_of("void _start(void) { p = callback; }", "-mpure-code"), warns_of("callback"));
  EXPECT_THAT(said_of("void _start(void) {} void* vectors[] = {0, resume};"), warns_of("resume"));
  EXPECT_THAT(said_of("void _start(void) {} void* vectors[] = {idle, alias};"), warns_of("alias"));
  EXPECT_THAT(said_of("void _start(void) { callback(); }"), HasSubstr("note: callback"));
  link("user.o labels.o --fatal-warnings");
}

TEST_F(Arm, AnEvenAddressOfTheScriptIsArmCodeIfTheCoreHasThatState) {
  const auto call_on = [&](const std::string& core, const std::string& address) {
    assemble("a", ".thumb; function _start; bl rom", "-mcpu=" + core);
    link("a.o --defsym rom=" + address);
    return must("arm-none-eabi-objdump -d out");
  };
  EXPECT_THAT(call_on("cortex-a9", "0x100000"), HasSubstr("\tblx\t100000 "));
  EXPECT_THAT(call_on("cortex-a9", "0x100001"), HasSubstr("\tbl\t100000 "));
  EXPECT_THAT(call_on("cortex-m3", "0x100000"), HasSubstr("\tbl\t100000 "));
}

TEST_F(Arm, AVeneerThatFindsNoLandingPadIsNoted) {
  const auto said_of = [&](const std::string& first) {
    assemble("a",
             ".eabi_attribute 74, 1; .thumb; function _start; bl far\n"
             ".section .far, \"ax\"; function far; " +
                 first + "; bx lr",
             "-march=armv8.1-m.main+pacbti");
    return link("a.o --section-start .far=0x20000000");
  };
  EXPECT_THAT(said_of("nop.w"), HasSubstr("goes through a veneer and finds no BTI"));
  EXPECT_EQ(said_of("bti"), "");
}

TEST_F(Arm, ConflictingObjectsAreNamed) {
  compile("hard", "float f(float x) { return x; }", "-mcpu=cortex-m4 -mfloat-abi=hard");
  compile("soft", "void _start(void) {}", "-mcpu=cortex-m4");
  compile("big", "void g(void) {}", "-mcpu=cortex-a9 -fshort-wchar");
  EXPECT_THAT(refusal("hard.o soft.o"),
              HasSubstr("  hard.o uses VFP registers (-mfloat-abi=hard)\n  soft.o uses core"));
  link("hard.o soft.o --no-warn-mismatch");
  EXPECT_THAT(refusal("soft.o big.o"),
              AllOf(HasSubstr("big.o is for Cortex-A"), HasSubstr("wchar_t")));

  assemble("arm", "function g; bx lr", "-march=armv4t");
  assemble("m", ".thumb; function _start; bl g", "-mcpu=cortex-m0");
  EXPECT_THAT(refusal("m.o arm.o"), HasSubstr("calls ARM code, which a Cortex-M cannot run"));
}

TEST_F(Arm, AttributesAreThoseOfGnuLd) {
  compile("a", "void _start(void) {}", "-mcpu=cortex-m0");
  compile("b", "void f(void) {}", "-mcpu=cortex-m4 -mfloat-abi=softfp");
  expect_as_gnu("a.o b.o");
  EXPECT_EQ(must("arm-none-eabi-readelf -hA out | grep -E 'Tag|Flags'"),
            must("arm-none-eabi-readelf -hA gnu | grep -E 'Tag|Flags'"));
}

TEST_F(Arm, BxCanBeReplacedForArmV4) {
  assemble("a", "function _start; bxne lr", "-march=armv4 --fix-v4bx");
  expect_as_gnu("a.o --fix-v4bx");
  EXPECT_THAT(must("arm-none-eabi-objdump -d out"), HasSubstr("movne\tpc, lr"));
}

TEST_F(Arm, StaticBaseIsTheStartOfWritableData) {
  write("f.c", "int a = 30, b = 12, zero; int f(void) { return a + b + zero; }\n");
  assemble("start", std::string("function _start; ldr r9, =base; bl f") + kExit);
  write("s.ld",
        "SECTIONS { .text 0x10000 : { *(.text*) } .data 0x20040 : { base = .; *(.data) } }");
  // clang takes an offset from a literal for the first core, and from MOVW and MOVT for the others.
  for (const char* core : {"-march=armv5te", "-march=armv7a", "-march=armv7a -mthumb"}) {
    must(fmt::format("clang --target=arm-none-eabi {} -O1 -frwpi -c f.c", core));
    EXPECT_THAT(must("arm-none-eabi-readelf -rW f.o"), HasSubstr("BREL")) << core;
    EXPECT_THAT(link("-T s.ld -e _start start.o f.o"), HasSubstr("base, which is 0x00020040"));
    EXPECT_EQ(exit_status(), 42) << core;
  }
}

TEST_F(Arm, ThreadLocalModelsAgree) {
  const char* source =
      "__thread int a = 1, b = 2; static __thread int c = 3, d = 4;\n"
      "int NAME(void) { return a++ + b++ + c++ + d++; }";
  compile("gd", source, "-fpic -DNAME=gd -Da=a1 -Db=b1");
  compile("ie", source, "-fpic -ftls-model=initial-exec -DNAME=ie -Da=a2 -Db=b2");
  compile("le", source, "-DNAME=le");
  assemble("start", std::string(R"(
    function __aeabi_read_tp; ldr r0, =block - 8; bx lr
    function __tls_get_addr; ldr r0, [r0, #4]; ldr r1, =block; add r0, r1; bx lr
    function _start; bl gd; mov r4, r0; bl ie; add r4, r0; bl le; add r0, r4)") +
                        kExit);
  write("s.ld",
        "SECTIONS { .text 0x10000 : { *(.text*) } .tdata 0x20000 : { block = .; *(.tdata*) } }");
  link("-T s.ld -e _start start.o gd.o ie.o le.o");
  EXPECT_EQ(exit_status(), 30);
}

}  // namespace
}  // namespace piggy::test
