// Link-time optimisation, through the plug-ins of GCC and clang.
#include "link/firmware.h"

namespace piggy::test {
namespace {

constexpr const char* kClang =
    "clang --target=arm-none-eabi -mcpu=cortex-m3 -fshort-enums -Dnoipa=noinline -Os "
    "-ffunction-sections -fdata-sections "
    "$(arm-none-eabi-g++ -mcpu=cortex-m3 -xc++ -E -v - </dev/null 2>&1 | "
    "sed -n '/^ .*arm-none-eabi\\/include/s/^/-isystem/p')";

TEST_F(Firmware, RunsCAndCxxThatGccOptimisesAtTheLink) {
  build(kM3, "c_program.c cxx_program.cc shapes.cc start.c", "-flto");
  expect_output_and_size("c_program.o -flto -Os -Wl,--gc-sections", kFromC);
  expect_output_and_size("cxx_program.o shapes.o -flto -Os -flto-partition=max -Wl,--gc-sections",
                         kFromCxx);
  EXPECT_THAT(must("arm-none-eabi-readelf -SW out"), Not(HasSubstr("lto")));
  EXPECT_THAT(gdb("-ex 'info scope main'"), HasSubstr("Symbol shape is"));
}

TEST_F(Firmware, RunsCAndCxxThatClangOptimisesAtTheLink) {
  build(kM3, "start.c");
  const std::string plugin =
      " -fno-lto -Wl,--gc-sections,-plugin,$(clang "
      "-print-resource-dir)/../../LLVMgold.so,-plugin-opt=mcpu=cortex-m3";
  for (const char* kind : {"full", "thin"}) {
    must(fmt::format("{} -flto={} -c c_program.c cxx_program.cc shapes.cc", kClang, kind));
    expect_output_and_size("c_program.o" + plugin, kFromC);
    expect_output_and_size("cxx_program.o shapes.o" + plugin, kFromCxx);
  }
}

// Small programs without libraries, which exit with what main returns.
class Lto : public Workshop, public testing::WithParamInterface<std::string> {
 protected:
  Lto() { assemble("start", std::string("function _start; bl main") + kExit); }

  std::string compiler() const {
    return GetParam() == "gcc"
               ? "arm-none-eabi-gcc -mcpu=cortex-a9 -Os -flto"
               : "clang --target=arm-none-eabi -mcpu=cortex-a9 -fshort-enums -Os -flto";
  }
  void optimisable(const std::string& name, const std::string& text,
                   const std::string& flags = "") const {
    write(name + ".c", text + "\n");
    must(fmt::format("{} {} -c {}.c", compiler(), flags, name));
  }
  Outcome drive(const std::string& arguments) const {
    return run(
        fmt::format("{} -B$BUILD/libexec/piggy -nostdlib -Wl,--no-hand-over start.o {} -o out",
                    compiler(), arguments));
  }
  int result_of(const std::string& arguments) const {
    const Outcome outcome = drive(arguments);
    EXPECT_EQ(outcome.status, 0) << arguments;
    EXPECT_EQ(outcome.err, "") << arguments;
    return exit_status();
  }
};
INSTANTIATE_TEST_SUITE_P(Each, Lto, testing::Values("gcc", "clang"),
                         [](const auto& each) { return each.param; });

TEST_P(Lto, TakesJustTheWantedMembersOfAGroupWhateverTheIndex) {
  optimisable("main", "int a(void); int main(void) { return a(); }");
  optimisable("a", "int b(void); int a(void) { return b() + 1; }");
  optimisable("b", "int c(void); int b(void) { return c() + 2; }");
  optimisable("c", "int c(void) { return 4; }");
  optimisable("unwanted",
              "int absent(void); __attribute__((used)) int d(void) { return absent(); }");
  const std::string with_plugin = GetParam() == "gcc" ? "arm-none-eabi-gcc-ar" : "llvm-ar";
  const std::string blind = GetParam() == "gcc" ? "llvm-ar rc" : "arm-none-eabi-ar rcS";
  for (const std::string& ar : {with_plugin + " rc", with_plugin + " rcT", blind}) {
    must(fmt::format("rm -f *.a && {0} one.a unwanted.o c.o a.o && {0} two.a b.o", ar));
    EXPECT_EQ(result_of("main.o -Wl,--start-group one.a two.a -Wl,--end-group"), 7) << ar;
    EXPECT_THAT(symbols(), Not(HasSubstr(" b\n"))) << "it should have been inlined";
  }
}

TEST_P(Lto, KeepsWhatOnlyAssemblyTheScriptOrAnOptionUses) {
  optimisable("main", R"(int by_assembly(void) { return 1; } int by_script(void) { return 2; }
      int by_provide(void) { return 4; } int by_option(void) { return 0; } int by_nothing(void) { return 0; }
      int replaced(void) { return 64; } int other(void) { return 8; }
      int jump(void), alias(void), provided(void);
      int main(void) { return jump() + alias() + provided(); })");
  optimisable("user", "int replaced(void); int use(void) { return replaced(); }");
  assemble(
      "jump",
      "function jump; push {r4, lr}; bl by_assembly; mov r4, r0; bl use; add r0, r4; pop {r4, pc}");
  write("more.ld", "alias = by_script; PROVIDE(provided = by_provide); replaced = other;");
  EXPECT_EQ(result_of("main.o user.o jump.o -Wl,more.ld,-u,by_option"), 15);
  EXPECT_THAT(symbols(), AllOf(HasSubstr("by_option"), Not(HasSubstr("by_nothing"))));
}

// GNU ld loses the table that is not marked.
TEST_P(Lto, KeepsWhatTheScriptKeepsEvenIfItIsNotMarkedAsUsed) {
  optimisable("main", R"(extern int (*const first[])(void), (*const last[])(void);
      int main(void) { int sum = 0; for (__auto_type each = first; each < last; ++each) sum += (*each)(); return sum; })");
  optimisable("entries",
              R"(static int one(void) { return 1; } int two(void) { return 2; } int unused = 5;
      __attribute__((used, section(".table.1"))) static int (*const marked)(void) = one;
      __attribute__((section(".table.2"))) int (*const unmarked)(void) = two;)");
  write("s.ld",
        "SECTIONS { .text 0x10000 : { *(.text*) . = ALIGN(4); first = .; KEEP(*(.table.*)) last = "
        ".; } }");
  EXPECT_EQ(result_of("main.o entries.o -T s.ld -Wl,-e,_start"), 3);
  EXPECT_THAT(symbols(), Not(HasSubstr("unused")));
}

// GNU ld lets the compiler call, or inline, the function itself.
TEST_P(Lto, WrapsAsWithoutIt) {
  optimisable("main", "int f(void), g(void); int main(void) { return f() + g(); }");
  optimisable("f", "int f(void) { return 1; }");
  optimisable("g", "int f(void); int g(void) { return 2 * f(); }");
  optimisable("wrappers", R"(int __real_f(void), __real_g(void);
      int __wrap_f(void) { return __real_f() + 10; } int __wrap_g(void) { return __real_g() + 100; })");
  EXPECT_EQ(result_of("main.o f.o g.o wrappers.o -Wl,--wrap=f,--wrap=g"), 11 + 22 + 100);
}

TEST_P(Lto, FindsTheFunctionsThatOnlyTheMachineCodeCalls) {
  optimisable("main", "volatile int seven = 7; int main(void) { return 42 / seven; }");
  const std::string divide =
      "int note(void); int __aeabi_idiv(int a, int b) { return a - b + note(); }";
  optimisable("note", "int note(void) { return 1; }");
  optimisable("slim", divide);
  optimisable("plain", divide, "-fno-lto");
  const std::string ar = GetParam() == "gcc" ? "arm-none-eabi-gcc-ar" : "llvm-ar";
  must(fmt::format("{0} rc slim.a slim.o note.o && {0} rc plain.a plain.o", ar));
  for (const char* inputs : {"slim.o note.o", "slim.a", "note.o plain.a"}) {
    EXPECT_EQ(result_of(fmt::format("main.o {}", inputs)), 36) << inputs;
  }
  EXPECT_EQ(result_of("main.o $(arm-none-eabi-gcc -print-libgcc-file-name)"), 6);
}

TEST_P(Lto, GivesTheSameBytesEachTimeAndLeavesNoFiles) {
  optimisable("main", "static volatile int x = 3; int main(void) { return x; }", "-g");
  must("mkdir temporary");
  for (const char* name : {"one", "two"}) {
    must(
        fmt::format("TMPDIR=$PWD/temporary {0} -B$BUILD/libexec/piggy -nostdlib start.o main.o "
                    "-Wl,-Map=map,--dependency-file=rule -o out && cat out map rule >{1}",
                    compiler(), name));
  }
  must("cmp one two && rmdir temporary");
}

TEST_P(Lto, FaultsAreNamedByTheUsersFiles) {
  optimisable("main", "int absent(void); int main(void) { return absent(); }");
  optimisable("again", "int main(void) { return 0; }");
  EXPECT_THAT(drive("main.o again.o").err,
              HasSubstr("multiple definition of main\n  in main.o\n  in again.o\n"));
  EXPECT_THAT(drive("main.o").err, HasSubstr("undefined reference to absent"));
  write("s.ld", "SECTIONS { OVERLAY 0 : { .one { *again.o(.text*) } } .text : { *(.text*) } }");
  EXPECT_THAT(drive("again.o -T s.ld").err, HasSubstr("no pattern can tell the code of again.o"));
  must("head -c $(($(stat -c %s again.o) / 2)) again.o >cut.o");
  EXPECT_THAT(drive("cut.o").err, AllOf(HasSubstr("error: "), HasSubstr("cut.o")));
}

TEST_P(Lto, WorksInAPartialLink) {
  optimisable("main", "int f(void); int main(void) { return f(); }");
  optimisable("f", "int f(void) { return 9; }");
  must(compiler() +
       " -B$BUILD/libexec/piggy -nostdlib -Wl,-r,--no-hand-over -r main.o f.o -o both.o");
  EXPECT_EQ(result_of("both.o"), 9);
}

using FatObjects = Caller;

TEST_F(FatObjects, AreLinkedByTheirCodeWhereAScriptNamesThemOrThereIsNoPlugin) {
  compile("f", "int g(void); int f(void) { return g(); }", "-flto -ffat-lto-objects");
  compile("g", "int g(void) { return 5; }", "-flto -ffat-lto-objects");
  EXPECT_EQ(result_of("f.o g.o"), 5);
  EXPECT_EQ(result_of("f.o g.o -plugin ./absent.so"), 5);
  write("s.ld", "SECTIONS { .apart 0x20000 : { g.o(.text*) } .text 0x10000 : { *(.text*) } }");
  EXPECT_EQ(must("arm-none-eabi-gcc -B$BUILD/libexec/piggy -flto -nostdlib -T s.ld start.o f.o g.o "
                 "-o out 2>&1"),
            "");
  EXPECT_THAT(symbols(), HasSubstr("00020000 T g"));

  compile("g", "int g(void) { return 5; }", "-flto");
  EXPECT_THAT(refusal("start.o f.o g.o"), HasSubstr("g.o holds only GCC's intermediate code"));
  EXPECT_THAT(refusal("start.o f.o g.o -plugin ./absent.so --no-hand-over"),
              HasSubstr("cannot load the compiler's plug-in"));
}

}  // namespace
}  // namespace piggy::test
