// Builds the programs of this folder through gcc, with piggy as its linker, and runs them in QEMU.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "support/scratch.h"

namespace piggy::test {

using testing::HasSubstr;
using testing::Not;

struct Core {
  std::string name;
  std::string flags;
  std::string machine;
  std::string ram;  // its origin and length
  uint32_t flash = 0;
};

const Core& core_named(std::string_view name);
std::vector<std::string> core_names();

class Firmware : public testing::Test, public Scratch {
 protected:
  Firmware();

  void use_core(std::string_view name);
  // Each window is a list of members. The member "a" is .ov.a, and takes the sections of that name.
  // The first window starts at the symbol window_1.
  void use_windows(const std::vector<std::vector<std::string>>& windows,
                   std::string_view load_region = "FLASH") const;
  // In their place, one section .paged with these inputs, which the start-up code copies or not.
  void use_paged(std::string_view inputs, bool is_copied = true) const;

  // The compiler, with the core's flags.
  std::string gcc() const;
  // Makes board.o and program.o. A source that has no line break is a file in programs/.
  void compile(const std::string& source, const std::string& flags = "-O2");
  // Makes firmware.elf, and returns what the linker says, given that it ends with `status`.
  std::string link(const std::string& flags = "-Wl,--overlay-manager", int status = 0) const;
  // What it prints, given that it ends with `status`.
  std::string boot(int status = 0, const std::string& image = "-kernel firmware.elf") const;
  // What the same objects print when GNU ld links them without overlays.
  std::string boot_flat() const;

  // What GDB prints with these arguments, connected to the program before its first instruction.
  std::string debug(const std::string& arguments, const std::string& filter = "") const;

  // From the start of .paged to the end of the last section that is named after it.
  uint32_t ram_of_paged() const;
  uint32_t size_of_flat_image() const;

  std::string libc_ = "--specs=nano.specs";

 private:
  std::string qemu() const;

  const Core* core_ = nullptr;
};

}  // namespace piggy::test
