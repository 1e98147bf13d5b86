// What the linker says of programs that misuse overlays.
#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <set>

#include "overlay/firmware.h"

namespace piggy::test {
namespace {

class OverlayChecks : public Firmware {
 protected:
  // Without gcc's last word.
  std::string refusal(const std::string& flags = "-Wl,--overlay-manager") const {
    const std::string said = link(flags, 1);
    EXPECT_FALSE(has("firmware.elf"));
    return said.substr(0, said.find("collect2"));
  }
};

// Neither call has a relocation: all three functions are in one section.
constexpr std::string_view kHandler = R"(
    volatile int count;
    IN(a) void in_a(void) { ++count; }
    RESIDENT static void helper(void) { in_a(); ++count; }
    void interrupt(void) { helper(); ++count; }
    int main(void) { in_a(); return 0; })";

TEST_F(OverlayChecks, AHandlerMustNotReachAnOverlay) {
  for (const char* core : {"m0", "m3", "a_arm", "r_thumb"}) {
    use_core(core);
    compile(std::string(kHandler));
    EXPECT_EQ(
        refusal(),
        "error: the handler interrupt reaches overlay .ov.a, which an interrupt may not load\n"
        "  interrupt (program.o)\n"
        "  calls helper (program.o)\n"
        "  calls in_a (program.o, in overlay .ov.a)\n"
        "help: make that code resident, or keep it loaded with --overlay-pin=.ov.a\n")
        << core;
    EXPECT_EQ(link("-Wl,--overlay-manager,--overlay-pin=.ov.a"), "");
    must("rm firmware.elf");
  }
}

TEST_F(OverlayChecks, AVectorTableIsKnownByItsPlaceToo) {
  compile(std::string(kHandler));
  must("arm-none-eabi-objcopy --rename-section .vectors=.boot board.o");
  write("overlays.ld",
        ".boot : { *(.boot) } >FLASH OVERLAY : { .ov.a { *(.ov.a) } } >RAM AT>FLASH");
  EXPECT_THAT(refusal(), HasSubstr("the handler interrupt reaches overlay .ov.a"));
}

TEST_F(OverlayChecks, OptionsNameHandlersAndOverlays) {
  compile(
      "IN(a) void on_timer(void) { __asm__(\"nop\"); }\nint main(void) { on_timer(); return 0; }");
  EXPECT_THAT(refusal("-Wl,--overlay-manager,--overlay-handler=on_timer"),
              HasSubstr("the handler on_timer is in overlay .ov.a"));
  EXPECT_THAT(refusal("-Wl,--overlay-manager,--overlay-handler=on_time"),
              HasSubstr("--overlay-handler on_time: there is no such function"));
  EXPECT_EQ(refusal("-Wl,--overlay-manager,--overlay-pin=.ov.x"),
            "error: --overlay-pin .ov.x: there is no such overlay\n"
            "help: the overlays with anything in them are .ov.a\n");
  EXPECT_THAT(refusal("-Wl,--overlay-wipe=.ov.a"),
              HasSubstr("--overlay-wipe needs --overlay-manager"));
  EXPECT_THAT(refusal("-Wl,--overlay-manager,--overlay-depth=70000"), HasSubstr("at most 65535"));
  EXPECT_THAT(refusal("-Wl,--compress-overlays"), HasSubstr("nothing would unpack them"));
  EXPECT_THAT(refusal("-Wl,--compress-overlays=zip"), HasSubstr("deflate"));
}

TEST_F(OverlayChecks, AMisspeltNameIsAnError) {
  compile(
      "#include <piggy/overlay.h>\nPIGGY_DECLARE_OVERLAY(ovx);\nIN(a) void f(void) {}\n"
      "int main(void) { return piggy_overlay_load(PIGGY_OVERLAY(ovx)); }");
  EXPECT_THAT(refusal(""), HasSubstr("PIGGY_OVERLAY(ovx): there is no such overlay"));
}

TEST_F(OverlayChecks, WritableDataIsAnErrorOnlyWithAutomaticCalls) {
  compile(
      "__attribute__((section(\".ov.a.data\"))) int counter = 5;\n"
      "IN(a) int next(void) { return ++counter; }\nint main(void) { return next(); }");
  EXPECT_THAT(refusal(), HasSubstr("overlay .ov.a holds initialised writable data"));
  link("");
}

TEST_F(OverlayChecks, AHookAndItsCalleesMustBeResident) {
  compile(
      "IN(a) void log_it(void) { __asm__(\"nop\"); }\n"
      "void piggy_overlay_fault(int error, void* overlay) { log_it(); }\nint main(void) { return "
      "0; }");
  EXPECT_THAT(refusal(), HasSubstr("the hook piggy_overlay_fault reaches overlay .ov.a"));
}

TEST_F(OverlayChecks, TheScriptMustLeaveTheManagerAndTheImagesAlone) {
  compile("IN(a) void f(void) {}\nIN(b) void g(void) {}\nint main(void) { f(); g(); return 0; }");
  write("overlays.ld", "OVERLAY : { .ov.a { *(.ov.*) *(.text) } } >RAM AT>FLASH");
  EXPECT_THAT(refusal(),
              HasSubstr("the script lets overlay .ov.a take the overlay manager's .text"));
  write("overlays.ld", "OVERLAY : { .ov.a { *(.ov.a) } .ov.b { *(.ov.b) } } >RAM");
  EXPECT_THAT(refusal(), HasSubstr("overlay .ov.a is stored at 0x20000000, where it runs"));
}

TEST_F(OverlayChecks, AnImageIsJudgedWhereItEndsUp) {
  compile("IN(a) void f(void) {}\nIN(b) void g(void) {}\nint main(void) { f(); g(); return 0; }");
  const auto store_at = [&](const std::string& address) {
    write("overlays.ld",
          ".code : { *(.text .text.*) } >FLASH\n"
          "OVERLAY 0x20080000 : AT(" +
              address + ") { .ov.a { *(.ov.a) } .ov.b { *(.ov.b) } }");
  };
  // Only the veneers and the table push it into the window.
  store_at("0x20000 + SIZEOF(.code)");
  link();
  store_at("0x20080000 + SIZEOF(.code) - 0x" +
           must("arm-none-eabi-objdump -h firmware.elf | awk '/ .code / { printf $3 }'"));
  must("rm firmware.elf");
  EXPECT_THAT(refusal(), HasSubstr("overlay .ov.a is stored at 0x20080000, where it runs"));
  store_at("bss_start");
  EXPECT_THAT(link(), HasSubstr("where .bss runs, so writing to that destroys its image"));
}

std::set<size_t> reached_from(size_t start, const std::vector<std::set<size_t>>& callees) {
  std::set<size_t> reached;
  for (std::vector<size_t> open{start}; !open.empty();) {
    const size_t each = open.back();
    open.pop_back();
    if (reached.insert(each).second)
      open.insert(open.end(), callees[each].begin(), callees[each].end());
  }
  return reached;
}

// More overlays than the linker follows at once, whose calls it must trace as a plain search does.
TEST_F(OverlayChecks, FindsTheCallsThatEvictAmongHundredsOfOverlays) {
  constexpr size_t kOverlays = 300, kFunctions = 400;
  for (const size_t windows : {1, 7, 140}) {
    std::mt19937 random(windows);
    std::vector<std::set<size_t>> callees(kFunctions);
    std::string source = ".thumb\n.global _start\n_start: bl f0\n";
    for (size_t each = 0; each < kFunctions; ++each) {
      source += fmt::format(".section .{}{}, \"ax\"\n.thumb_func\nf{}: nop\n",
                            each < kOverlays ? "o" : "text.", each, each);
      for (size_t calls = random() % 4; calls > 0; --calls)
        callees[each].insert(random() % kFunctions);
      for (const size_t callee : callees[each]) source += fmt::format("bl f{}\n", callee);
    }
    std::string script = "SECTIONS { .text 0 : { *(.text*) } .bss 0x10000 : { *(.bss) }\n";
    for (size_t each = 0; each < kOverlays; ++each) {
      script += fmt::format(".o{0} {1} : AT({2}) {{ *(.o{0}) }}\n", each,
                            0x20000 + each % windows * 0x100, 0x40000 + each * 0x100);
    }
    write("a.s", source);
    write("a.ld", script + "}");
    must(
        "arm-none-eabi-as -mcpu=cortex-m3 a.s -o a.o && "
        "piggy link a.o -T a.ld --overlay-manager -Map=map -o a.elf");

    size_t expected = 0;
    for (size_t caller = 0; caller < kOverlays; ++caller) {
      const auto is_rival = [&](size_t each) {
        return each < kOverlays && each != caller && each % windows == caller % windows;
      };
      for (const size_t callee : callees[caller]) {
        expected +=
            callee != caller && std::ranges::any_of(reached_from(callee, callees), is_rival);
      }
    }
    EXPECT_GT(expected, 50);
    EXPECT_EQ(must("awk '/^  all .* pairs/ { print $NF }' map"), fmt::format("{}\n", expected))
        << windows << " windows";
  }
}

TEST_F(OverlayChecks, LikeWarningsAreSaidOnce) {
  must(R"(seq 200 | awk '{ print ".section .o" $1 ", \"ax\"; .thumb_func; f" $1 ": bl f" $1 + 1 }
      END { print ".text; .thumb_func; f201: bl __cxa_throw; .thumb_func; __cxa_throw: bl f1" }' |
      arm-none-eabi-as -mcpu=cortex-m3 -mthumb -o a.o)");
  must(
      R"({ echo 'SECTIONS { .text 0 : { *(.text) } .bss : { *(.bss) } OVERLAY 0x20000 : AT(0x10000) {'
            seq 200 | sed 's/.*/.o& { *(.o&) }/'; echo '} }'; } >a.ld)");
  must("piggy link a.o -T a.ld --overlay-manager -o a.elf 2>said");
  EXPECT_EQ(must("grep ^warning said"), "warning: an exception could leave overlay .o1\n");
  EXPECT_THAT(must("cat said"), HasSubstr("  the same goes for .o2, .o3, .o4, .o5, .o6, .o7, .o8, "
                                          ".o9 and 191 more\nhelp: "));
}

TEST_F(OverlayChecks, SomeLibraryFunctionsMustBeResident) {
  compile("#include <setjmp.h>\njmp_buf buffer;\nint main(void) { return setjmp(buffer); }");
  write("overlays.ld", "OVERLAY : { .ov.a { *:*setjmp.o(.text*) } } >RAM AT>FLASH");
  EXPECT_THAT(refusal(),
              HasSubstr("setjmp is in overlay .ov.a, but cannot be called through a veneer"));
}

TEST_F(OverlayChecks, AnOldCoreIsRefused) {
  write("a.s", ".arch armv5te\n.global _start\n_start: b _start\n");
  EXPECT_THAT(run("arm-none-eabi-as a.s -o a.o && piggy link a.o --overlay-manager -o a.elf").err,
              HasSubstr("the overlay manager needs a Cortex core"));
}

TEST_F(OverlayChecks, ConstantsThatCanOutliveTheirOverlayGetAWarning) {
  write("overlays.ld",
        "OVERLAY : { .ov.a { *(.ov.a) program.o(.rodata*) } .ov.b { *(.ov.b) } } >RAM AT>FLASH");
  const auto warning = [&](const std::string& source, const std::string& flags = "-O2") {
    compile("volatile int i;\n" + source, flags);
    return link();
  };
  const std::string outlives =
      "warning: the address of a constant in overlay .ov.a can outlive it\n";
  for (const char* flags : {"-O0", "-O2"}) {
    EXPECT_THAT(
        warning(
            "IN(a) const char* name(void) { return \"abc\"; } int main(void) { return name()[i]; }",
            flags),
        testing::StartsWith(outlives + "  name refers to"));
  }
  EXPECT_THAT(
      warning(
          "IN(b) int use(const char* text) { return text[i]; }"
          "IN(a) int pass(void) { return use(\"abc\") + 1; } int main(void) { return pass(); }"),
      HasSubstr("and may pass it on as it\n  calls use (program.o, in overlay .ov.b)"));
  EXPECT_THAT(
      warning("IN(b) void put(void) { ++i; } void (*volatile putter)(void) = put;"
              "__attribute__((noipa)) void print(const char* text) { while (*text++) putter(); }"
              "IN(a) void greet(void) { print(\"abc\"); ++i; } int main(void) { greet(); }"),
      HasSubstr("and may pass it on as it leads to a call through a pointer\n"));
  const std::string table =
      "const int table[] = {1, 2, 3}; IN(a) int get(void) { return table[i]; }";
  EXPECT_THAT(warning(table + "int main(void) { return get() + table[i]; }"),
              HasSubstr("from outside the overlay"));
  EXPECT_EQ(warning(table + "int main(void) { return get(); }"), "");
}

TEST_F(OverlayChecks, AnExceptionThatCouldLeaveAnOverlayGetsAWarning) {
  compile(
      "RESIDENT void fail(int x) { if (x) throw x; }\nIN(a) int run(int x) { fail(x); return 1; }\n"
      "volatile int i; int main() { return run(i); }",
      "-O2 -xc++");
  EXPECT_THAT(
      link("-Wl,--overlay-manager -lsupc++"),
      HasSubstr("warning: an exception could leave overlay .ov.a\n"
                "  run(int) (program.o, in overlay .ov.a)\n  calls fail(int) (program.o)\n"));
}

TEST_F(OverlayChecks, AnOverlayWhoseFunctionWasInlinedGetsAWarning) {
  compile(
      "__attribute__((section(\".ov.a\"))) int small(void) { return 0; }\n"
      "int main(void) { return small(); }");
  EXPECT_THAT(link(),
              HasSubstr("warning: nothing calls overlay .ov.a\nhelp: if the compiler has inlined"));
}

TEST_F(OverlayChecks, BuffersMayShareRam) {
  compile(
      "__attribute__((section(\".bss.ov.a\"))) volatile char first[100];\n"
      "__attribute__((section(\".bss.ov.b\"))) volatile char second[200];\n"
      "IN(d) int in_d(void) { return second[7]; }\n"
      "int main(void) { first[7] = 9; return in_d(); }");
  EXPECT_EQ(link(""), "");
  EXPECT_EQ(link(), "");
  boot(9);
}

}  // namespace
}  // namespace piggy::test
