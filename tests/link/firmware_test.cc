// Programs with the real C and C++ libraries, linked through gcc and run in QEMU.
#include "link/firmware.h"

namespace piggy::test {
namespace {

class EachBoard : public Firmware, public testing::WithParamInterface<Board> {};
INSTANTIATE_TEST_SUITE_P(Firmware, EachBoard, testing::ValuesIn(kBoards),
                         testing::PrintToStringParamName());

TEST_P(EachBoard, RunsCWithNewlibAndNano) {
  build(GetParam(), "c_program.c");
  expect_output_and_size("c_program.o -Wl,--gc-sections", kFromC);
  expect_output_and_size("c_program.o -Wl,--gc-sections --specs=nano.specs", kFromC);
  expect_output_and_size("c_program.o --specs=nano.specs", kFromC);
}

TEST_P(EachBoard, RunsCxxWithExceptionsAndConstructors) {
  build(GetParam(), "cxx_program.cc shapes.cc");
  expect_output_and_size("cxx_program.o shapes.o -Wl,--gc-sections", kFromCxx);
  expect_output_and_size("cxx_program.o shapes.o", kFromCxx);
}

TEST_F(Firmware, RunsPositionIndependentCode) {
  build(kM3, "c_program.c", "-fpic -ftls-model=initial-exec");
  expect_output_and_size("c_program.o -Wl,--gc-sections,--pic-veneer", kFromC);
}

TEST_F(Firmware, RunsExecuteOnlyCode) {
  for (const Board& board : {kBoards[0], kM3}) {
    build(board, "c_program.c", "-mpure-code -D__thread=");
    expect_output("c_program.o", kFromC);
    EXPECT_THAT(must("arm-none-eabi-objdump -D --disassemble=__in_ram_veneer out"),
                AllOf(HasSubstr("bx\tip"), Not(HasSubstr("ldr"))));
  }
}

TEST_F(Firmware, RunsClangsObjects) {
  build(kM3, "start.c");
  must(
      "clang --target=arm-none-eabi -mcpu=cortex-m3 -isystem /usr/include/newlib -fshort-enums "
      "-Dnoipa=noinline -Os -g -ffunction-sections -c c_program.c");
  expect_output_and_size("c_program.o -Wl,--gc-sections", kFromC);
}

TEST_F(Firmware, GdbFindsLinesVariablesAndMacros) {
  for (const char* flags : {"-g3 -gz=zlib", "-g3 -gdwarf-4 -gz=zlib-gnu"}) {
    build(kM3, "c_program.c", flags);
    expect_output("c_program.o -Wl,--gc-sections", kFromC);
    EXPECT_THAT(
        gdb("-ex 'target remote | qemu-system-arm -M mps2-an385 -display none -semihosting -S "
            "-gdb stdio -kernel out -semihosting-config target=gdb' -ex 'break in_ram' "
            "-ex 'tbreak main' -ex continue -ex continue -ex backtrace -ex 'print order' "
            "-ex 'info macro EXIT_FAILURE' -ex kill -ex echo"),
        AllOf(HasSubstr("\"ff\") at c_program.c:"), HasSubstr("in main () at c_program.c:"),
              HasSubstr("$1 = 123"), HasSubstr("#define EXIT_FAILURE 1")));
  }
}

TEST_F(Firmware, IsTheSameOnAnyNumberOfThreads) {
  build(kM3, "cxx_program.cc shapes.cc");
  const std::string command = gcc("cxx_program.o shapes.o -B$BUILD/libexec/piggy -Wl,--build-id");
  must(command + ",--threads=1 -o one && " + command + ",--threads=7 -o seven && cmp one seven");
}

}  // namespace
}  // namespace piggy::test
