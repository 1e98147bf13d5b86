// Archives, symbols and merging.
#include <algorithm>
#include <random>

#include "link/workshop.h"

namespace piggy::test {
namespace {

using Inputs = Caller;

TEST_F(Inputs, EveryFormOfArchiveGivesOnlyWhatIsWanted) {
  compile("a_member_with_a_long_name", "int g(void); int f(void) { return g() + 1; }");
  compile("g", "int g(void) { return 4; }");
  compile("unused", "int unused(void) { return 0; }");
  const std::string members = " g.o unused.o a_member_with_a_long_name.o";
  for (const std::string& make :
       {"arm-none-eabi-ar rc lib/libx.a" + members, "arm-none-eabi-ar rcS lib/libx.a" + members,
        "arm-none-eabi-ar rcT lib/libx.a" + members, "llvm-ar --format=bsd rc lib/libx.a" + members,
        "SYM64_THRESHOLD=0 llvm-ar rc lib/libx.a" + members,
        "arm-none-eabi-ar rc lib/in.a" + members +
            " && arm-none-eabi-ar rcT lib/libx.a lib/in.a"}) {
    must("rm -rf lib && mkdir lib && " + make);
    EXPECT_EQ(result_of("-Llib -lx"), 5) << make;
    EXPECT_THAT(symbols(), Not(HasSubstr("unused"))) << make;
    EXPECT_EQ(result_of("--whole-archive -L lib -l:libx.a"), 5) << make;
    EXPECT_THAT(symbols(), HasSubstr("unused")) << make;
  }
}

TEST_F(Inputs, OrderMattersOutsideAGroup) {
  compile("f", "int g(void); int f(void) { return g() + 1; }");
  compile("g", "int g(void) { return 4; }");
  must("arm-none-eabi-ar rc libf.a f.o && arm-none-eabi-ar rc libg.a g.o");
  EXPECT_EQ(refusal("start.o libg.a libf.a"),
            "error: undefined reference to g\n  wanted by libf.a(f.o):(.text.f+0x4) in f\n"
            "help: libg.a has it, but comes too early; name it later, or use --start-group\n");
  EXPECT_EQ(result_of("'-(' libg.a libf.a '-)'"), 5);
  write("both.a", "/* a script in a library's place */ GROUP(libg.a -lf)\r\n");
  EXPECT_EQ(result_of("-L. both.a"), 5);
  EXPECT_EQ(result_of("-u g libg.a libf.a"), 5);
  write("loop", "INPUT(loop)");
  EXPECT_THAT(refusal("start.o loop"), HasSubstr("names itself"));
}

TEST_F(Inputs, MembersComeInGnuLdsOrderThroughNestedGroups) {
  constexpr int kMembers = 40;
  constexpr int kArchives = 5;
  std::mt19937 random(1);
  std::string make = "true";
  for (int member = 0; member < kMembers; ++member) {
    // Some symbols have a second, weak definition, and some references are weak.
    const auto other = [&] { return random() % kMembers; };
    assemble(fmt::format("m{}", member),
             fmt::format(".global s{0}; s{0}: .word {0}, s{1}, s{2}, w{3}, w{5}\n"
                         ".weak w{3}, w{4}; w{4}:",
                         member, other(), other(), other() % 8, member % 8, other() % 8));
    make += fmt::format(" && arm-none-eabi-ar qc {}.a m{}.o", random() % kArchives, member);
  }
  must(make);
  for (int round = 0; round < 25; ++round) {
    std::string words = fmt::format("-e 0 --unresolved-symbols=ignore-all -u s{}", round);
    int open = 0;
    for (int word = 0; word < 12; ++word) {
      const bool opens = random() % 4 == 0;
      const bool closes = random() % 4 == 0 && open + opens > 0;
      open += opens - closes;
      words += fmt::format("{} {}.a{}", opens ? " '-('" : "", random() % kArchives,
                           closes ? " '-)'" : "");
    }
    for (; open > 0; --open) words += " '-)'";
    expect_as_gnu(words);
  }
}

TEST_F(Inputs, APathMayStartAtTheSysrootEvenIfThereIsNone) {
  compile("f", "int f(void) { return 3; }");
  must("mkdir -p root/lib && mv f.o root/lib && arm-none-eabi-ar rc root/lib/libf.a root/lib/f.o");
  write("equals.ld", "INPUT(=root/lib/f.o)");
  write("dollar.ld", "GROUP($SYSROOT/lib/libf.a)");
  write("root/absolute.ld", "INPUT(/lib/f.o)");
  write("root/lib/beside.ld", "INPUT(f.o)");
  for (const char* words : {"=root/lib/f.o", "'$SYSROOT'$PWD/root/lib/f.o", "-L=root/lib -lf",
                            "equals.ld", "--sysroot=root =/lib/f.o", "dollar.ld --sysroot=root",
                            "--sysroot=root root/absolute.ld", "root/lib/beside.ld"}) {
    expect_as_gnu(fmt::format("start.o {}", words));
  }
  EXPECT_THAT(refusal("start.o root/absolute.ld"), HasSubstr("cannot find /lib/f.o"));
}

TEST_F(Inputs, ADefinitionInASectionThatIsLeftOutIsNoClash) {
  const auto define = [&](const std::string& name, const char* section, int result) {
    assemble(name, fmt::format(".section {}; function f; mov r0, #{}; bx lr", section, result));
  };
  define("plain", ".text", 1);
  define("excluded", ".x, \"axe\"", 2);
  define("once", ".gnu.linkonce.t.f, \"ax\"", 3);
  define("group", ".text.f, \"axG\", %progbits, f, comdat", 4);
  for (const auto& [files, result] : {std::pair("excluded.o plain.o", 1),
                                      {"plain.o excluded.o excluded.o", 1},
                                      {"once.o once.o", 3},
                                      {"once.o group.o", 3},
                                      {"group.o once.o once.o", 4}}) {
    expect_as_gnu(fmt::format("start.o {}", files));
    EXPECT_EQ(exit_status(), result) << files;
  }
  EXPECT_THAT(refusal("start.o plain.o once.o"), HasSubstr("multiple definition of f"));
  EXPECT_THAT(refusal("start.o excluded.o"),
              HasSubstr("help: excluded.o:(.x) has it, but is marked to be left out"));
}

TEST_F(Inputs, StrongBeatsCommonBeatsWeak) {
  compile("f", "extern int x; int f(void) { return x; }");
  compile("weak", "__attribute__((weak)) int x = 1;");
  compile("common", "int x;", "-fcommon");
  compile("large", "int x[9];", "-fcommon");
  compile("strong", "int x = 3;");
  must("cp strong.o again.o && arm-none-eabi-ar rc strong.a strong.o");
  EXPECT_EQ(result_of("f.o weak.o"), 1);
  EXPECT_EQ(result_of("f.o weak.o common.o large.o"), 0);
  EXPECT_THAT(must("arm-none-eabi-nm -S out"), HasSubstr("00000024 B x"));
  EXPECT_EQ(result_of("f.o common.o strong.o weak.o"), 3);
  EXPECT_EQ(result_of("f.o weak.o strong.a"), 1);
  EXPECT_EQ(result_of("f.o common.o strong.a"), 3);
  EXPECT_THAT(refusal("start.o f.o strong.o again.o"),
              HasSubstr("multiple definition of x\n  in strong.o:(.data)\n  in again.o:(.data)\n"));
  EXPECT_EQ(result_of("f.o strong.o again.o -z muldefs"), 3);
}

TEST_F(Inputs, CommonSymbolsLieWhereGnuLdPutsThem) {
  for (const int count : {40, 5000}) {
    std::string source = "function f; bx lr\n";
    for (int each = 0; each < count; ++each) {
      source += each < 40 ? fmt::format(".comm v{0}, {0} + 1, 1 << ({0} % 7); .word v{0}\n", each)
                          : fmt::format(".global g{0}; g{0}:\n", each);
    }
    assemble("f", source + ".word _end");
    for (const std::string option :
         {"", "--sort-common", "--sort-common=ascending", "--defsym v9=4"}) {
      expect_as_gnu("start.o f.o " + option);
    }
  }
}

TEST_F(Inputs, AWeakCallVanishesThoughSomethingElseWantsTheSymbol) {
  assemble("f", ".weak hook; function f; push {lr}; mov r0, #3; bl hook; pop {pc}");
  EXPECT_THAT(link("start.o f.o -u hook"), HasSubstr("counts as 0 where it is weak"));
  EXPECT_EQ(exit_status(), 3);
}

TEST_F(Inputs, NoUndefinedTakesBackAnEarlierPardon) {
  link("start.o --no-undefined --unresolved-symbols=ignore-all");
  for (const std::string option : {"--no-undefined", "-z defs"}) {
    EXPECT_THAT(refusal("start.o --unresolved-symbols=ignore-all " + option),
                HasSubstr("undefined reference to f"));
  }
}

TEST_F(Inputs, AFileMayCarryAWarningOfItsOwn) {
  assemble("f", R"(function f; bx lr; .section .gnu.warning; .asciz "obsolete")");
  EXPECT_EQ(link("start.o f.o"), "warning: f.o: obsolete\n");
}

TEST_F(Inputs, AMissingIndexOfFramesIsNoted) {
  assemble("f", "function f; .cfi_startproc; bx lr; .cfi_endproc");
  EXPECT_EQ(link("start.o f.o"), "");
  EXPECT_THAT(link("start.o f.o --eh-frame-hdr"), HasSubstr("no .eh_frame_hdr is made"));
}

TEST_F(Inputs, CommonSymbolsCanBeSortedAndWarnedOf) {
  assemble("f", "function f; bx lr; .comm half, 2, 2; .comm wide, 8, 8; .comm byte, 1, 1");
  const auto order = [&](const std::string& flag) {
    link("start.o f.o " + flag);
    return must("arm-none-eabi-nm -n out | grep -owE 'byte|half|wide' | xargs");
  };
  EXPECT_EQ(order("--sort-common"), "wide half byte\n");
  EXPECT_EQ(order("--sort-common=ascending"), "byte half wide\n");
  assemble("again", ".comm half, 2, 2");
  EXPECT_EQ(link("start.o f.o again.o"), "");
  EXPECT_THAT(link("start.o f.o again.o --warn-common"),
              AllOf(HasSubstr("warning: "), HasSubstr("half"), HasSubstr("again.o")));
}

TEST_F(Inputs, ALibraryCanWarnThoseWhoUseASymbol) {
  assemble("library", R"(
    function f; bx lr
    function g; bx lr
    .section .gnu.warning.f; .asciz "f always fails"
    .section .gnu.warning.g; .asciz "g always fails")");
  EXPECT_THAT(link("start.o library.o"), AllOf(HasSubstr("warning: f always fails"),
                                               HasSubstr("start.o"), Not(HasSubstr("g always"))));
}

TEST_F(Inputs, FilesAndSymbolsCanBeTraced) {
  assemble("f", "function f; bx lr");
  EXPECT_EQ(must("piggy-ld start.o f.o -t"), must("arm-none-eabi-ld start.o f.o -t"));
  EXPECT_EQ(must("piggy-ld start.o f.o -y f"), "start.o: reference to f\nf.o: definition of f\n");
}

TEST_F(Inputs, AWeakReferenceBringsNothingIn) {
  compile("f", "__attribute__((weak)) int g(void); int f(void) { return g ? g() : 9; }");
  compile("g", "int g(void) { return 4; }");
  must("arm-none-eabi-ar rc g.a g.o");
  EXPECT_EQ(result_of("f.o g.a"), 9);
}

TEST_F(Inputs, WrapAndDefsymRedirect) {
  compile("f", "int f(void) { return 1; }");
  compile("wrap", "int __real_f(void); int __wrap_f(void) { return __real_f() + 10; }");
  compile("other", "int other(void) { return 6; }", "-mthumb");
  must("arm-none-eabi-ar rc f.a f.o other.o");
  EXPECT_EQ(result_of("wrap.o f.a --wrap=f"), 11);
  EXPECT_EQ(result_of("--defsym f=other f.a --gc-sections"), 6);
}

TEST_F(Inputs, DataAndOtherProgramsAreInputs) {
  write("seven.bin", "1234567");
  compile(
      "f",
      "extern char _binary_seven_bin_size[]; int f(void) { return (int)_binary_seven_bin_size; }");
  EXPECT_EQ(result_of("-b binary seven.bin -b default f.o"), 7);
  must("mv out rom");
  EXPECT_THAT(refusal("start.o rom"), HasSubstr("--just-symbols"));
  link("start.o -Ttext=0x100000 --just-symbols=rom");
  EXPECT_THAT(symbols(), AllOf(HasSubstr(" f\n"), HasSubstr("00100000 T _start")));
}

TEST_F(Inputs, UndefinedSymbolsAreExplained) {
  compile("cxx", "namespace ns { int g(int); } int f() { return ns::g(1) + 1; }",
          "-xc++ -fno-exceptions");
  EXPECT_EQ(
      refusal("start.o cxx.o"),
      "error: undefined reference to f\n  wanted by start.o:(.text+0x0) in _start\n"
      "help: cxx.o defines f(); C and C++ share only what is declared extern \"C\"\n"
      "error: undefined reference to ns::g(int)\n  wanted by cxx.o:(.text._Z1fv+0x8) in f()\n");
  EXPECT_THAT(link("start.o --warn-unresolved-symbols"), HasSubstr("warning: undefined"));
  refusal("start.o -Map map");
  EXPECT_THAT(must("cat map"), HasSubstr("_start"));
}

TEST_F(Inputs, AReferenceToADiscardedSectionIsAnError) {
  compile("f", "int f(void) { return 1; }");
  write("s.ld", "SECTIONS { /DISCARD/ : { *(.text.f) } }");
  EXPECT_THAT(refusal("-T s.ld start.o f.o"), HasSubstr("f.o:(.text.f) is discarded"));
}

TEST_F(Inputs, StringsAndConstantsAreMergedAsByGnuLd) {
  for (const char* name : {"a", "b"}) {
    assemble(name, fmt::format(R"(
      .word 1f, 2f + 2, 3f, 4f, 5f, 6f, 7f, 8f, 9f
      .section .rodata.str1.1, "aMS", %progbits, 1
      1: .asciz "lay"; 2: .asciz "over{0}lay"; 3: .asciz ""
      .section .rodata.str1.4, "aMS", %progbits, 1
      .balign 4; 4: .asciz "{0}___tail"; .balign 4; 5: .asciz "tail"; .balign 4; 6: .asciz "ail"
      .section .rodata.str2.2, "aMS", %progbits, 2
      .balign 2; .short 0x100, '{0}', 2, 0; 7: .short 2, 0
      .section .rodata.cst4, "aM", %progbits, 4
      .balign 4; 8: .word 7; 9: .word '{0}')",
                               name));
  }
  expect_as_gnu("a.o b.o -e 0");
  EXPECT_EQ(must("grep -ao tail out | wc -l"), "2\n");
}

TEST_F(Inputs, OldStyleConstructorsAreReversed) {
  assemble("a", ".section .ctors, \"aw\"; .balign 4; .word 1, 2, 3");
  write("s.ld", "SECTIONS { .init_array : { *(.ctors) } }");
  expect_as_gnu("-T s.ld a.o");
}

TEST_F(Inputs, TheDefaultScriptPlacesRareSectionsAsGnuLdDoes) {
  int mark = 0;
  for (const char* name : {"crtend", "crtbeginS", "crtbegin-arm"}) {
    assemble(name, fmt::format(R"(
      .irp name, .ctors, .dtors, .jcr, .gnu.linkonce.d.rel.ro.{0}, .data, .noinit, .persistent
        .section \name, "aw"; .balign 4; .space 4
      .endr
      .section .ctors; .word {0}; .section .dtors; .word {0}; .section .jcr; .word {0}
      .section .stub, "ax"; .word {0}; .text; nop; .section .rodata; .word {0})",
                               ++mark));
  }
  expect_as_gnu("crtend.o crtbeginS.o crtbegin-arm.o -e 0");
}

TEST_F(Inputs, AnObjectMayHaveMoreThan65535Sections) {
  assemble("f", R"(
    .macro one; .section .text.\@, "ax"; nop; .endm
    .rept 66000; one; .endr
    function f; mov r0, #8; bx lr)");
  EXPECT_EQ(result_of("f.o"), 8);
}

}  // namespace
}  // namespace piggy::test
