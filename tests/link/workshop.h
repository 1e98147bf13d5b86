// A fixture for tests that assemble or compile a few files, link them, and look at the result.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "support/scratch.h"

namespace piggy::test {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Workshop : public testing::Test, public Scratch {
 protected:
  // These make NAME.o. In assembly, `function f` starts a global function.
  void assemble(const std::string& name, const std::string& text,
                const std::string& flags = "-mcpu=cortex-a9") const {
    write(name + ".s",
          ".syntax unified\n.macro function name\n.global \\name\n.type \\name, %function\n"
          "\\name:\n.endm\n" +
              text + "\n");
    must(fmt::format("arm-none-eabi-as {1} {0}.s -o {0}.o", name, flags));
  }
  void compile(const std::string& name, const std::string& text,
               const std::string& flags = "") const {
    write(name + ".c", text + "\n");
    must(fmt::format("arm-none-eabi-gcc -Os -ffunction-sections {1} -c {0}.c", name, flags));
  }

  // These write `out`, and return what the linker says.
  std::string link(const std::string& arguments) const { return said(0, arguments); }
  std::string refusal(const std::string& arguments) const {
    must("rm -f out");
    std::string text = said(1, arguments);
    EXPECT_FALSE(has("out")) << arguments;
    return text;
  }

  void expect_as_gnu(const std::string& arguments) const {
    link(arguments);
    must("arm-none-eabi-ld -o gnu " + arguments);
    const auto dump = [&](const char* file) {
      return must(fmt::format("arm-none-eabi-objcopy -O ihex {} hex && cat hex", file));
    };
    EXPECT_EQ(dump("out"), dump("gnu")) << arguments;
  }

  // The exit status of `out` as a Linux process.
  int exit_status(const std::string& cpu = "cortex-a9") const {
    return run("ulimit -c 0; timeout 20 qemu-arm -cpu " + cpu + " out").status;
  }
  std::string symbols() const { return must("arm-none-eabi-nm out"); }

 private:
  std::string said(int status, const std::string& arguments) const {
    const Outcome outcome = run("piggy-ld -o out " + arguments);
    EXPECT_EQ(outcome.status, status) << arguments << "\n" << outcome.err;
    return outcome.err;
  }
};

// Ends a Linux process with the status in r0, in either state.
constexpr const char* kExit = "\nmovs r7, #1\nsvc 0\n";

// With start.o, whose program exits with what f() returns.
class Caller : public Workshop {
 protected:
  Caller() { assemble("start", std::string("function _start; bl f") + kExit + ".size _start, 12"); }

  int result_of(const std::string& arguments) const {
    link("start.o " + arguments);
    return exit_status();
  }
};

}  // namespace piggy::test
