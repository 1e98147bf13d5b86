#include "boot/facts/command_line.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

namespace piggy::boot {
namespace {

std::string memory_options_in(std::string_view command_line) {
  const MemoryOptions options = memory_options(command_line);
  std::string text;
  for (const MemoryOptions::Bank& bank : options.banks) {
    text += fmt::format("bank {:#x}", bank.size);
    text += bank.start ? fmt::format(" at {:#x}; ", *bank.start) : "; ";
  }
  return options.vmalloc ? text + fmt::format("vmalloc {:#x}", *options.vmalloc) : text;
}

TEST(KernelCommandLine, ReadsNumbersAsInCWithAUnitOfEitherCase) {
  EXPECT_EQ(memory_options_in("mem=4096 mem=0x1000 mem=010"),
            "bank 0x1000; bank 0x1000; bank 0x8; ");
  EXPECT_EQ(memory_options_in("mem=3k mem=3M mem=0x3g mem=3T"),
            "bank 0xc00; bank 0x300000; bank 0xc0000000; bank 0x30000000000; ");
}

TEST(KernelCommandLine, KeepsEachBankButOnlyTheLastVmalloc) {
  EXPECT_EQ(memory_options_in("vmalloc=16M mem=64M@0x80000000\tmem=32M@3G\nvmalloc=400M mem=1M@0"),
            "bank 0x4000000 at 0x80000000; bank 0x2000000 at 0xc0000000; bank 0x100000 at 0x0; "
            "vmalloc 0x19000000");
}

TEST(KernelCommandLine, PassesOverOtherWordsAndThoseForInit) {
  EXPECT_EQ(memory_options_in(""), "");
  EXPECT_EQ(memory_options_in("highmem=1G memmap=1M mem  mem=1M -- mem=2M"), "bank 0x100000; ");
}

TEST(KernelCommandLine, PassesOverAVariableOfTheLoader) {
  EXPECT_EQ(memory_options_in("mem=${size} vmalloc=$more mem="), "");
}

}  // namespace
}  // namespace piggy::boot
