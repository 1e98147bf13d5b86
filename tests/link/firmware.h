// A fixture for programs with the real C and C++ libraries, linked through gcc and run in QEMU.
#pragma once

#include "link/workshop.h"

namespace piggy::test {

struct Board {
  const char* name;
  const char* flags;
  const char* machine;
  uint32_t flash;
  uint32_t ram;
};

inline std::ostream& operator<<(std::ostream& out, const Board& board) { return out << board.name; }

constexpr Board kM3 = {"M3", "-mcpu=cortex-m3", "mps2-an385", 0, 0x20000000};
constexpr Board kBoards[] = {
    {"M0", "-mcpu=cortex-m0", "microbit -global nrf51-soc.sram-size=65536", 0, 0x20000000},
    kM3,
    {"M4F", "-mcpu=cortex-m4 -mfloat-abi=hard", "mps2-an386", 0, 0x20000000},
    {"M33", "-mcpu=cortex-m33", "mps2-an505", 0x10000000, 0x38000000},
    {"A15", "-mcpu=cortex-a15 -marm -mtp=soft", "virt -cpu cortex-a15 -nic none", 0x40200000,
     0x47000000},
    {"V4T", "-march=armv4t -mthumb", "integratorcp -cpu ti925t", 0x10000, 0x7000000},
};

constexpr const char* kFromC =
    "constructors 123\nthread-local 42 0\ncommon 1, weak 0\nfrom RAM 256\nsorted 123\n"
    "overlay and lay\nroot 1415\nheap\ndestructor\n";
constexpr const char* kFromCxx =
    "table 2, number 3\ncorners 4, square 1\nunwound inner\nunwound outer\ncaught too deep\n"
    "caught from the library\nunwound static\n";

class Firmware : public Workshop {
 protected:
  void build(const Board& board, const std::string& sources, const std::string& flags = "") {
    board_ = board;
    must(
        fmt::format("cp $SOURCE/tests/link/firmware/* . && arm-none-eabi-gcc {} -Os -g "
                    "-ffunction-sections -fdata-sections -c start.c",
                    board.flags));
    must(fmt::format("arm-none-eabi-gcc {} -Os -g -ffunction-sections -fdata-sections {} -c {}",
                     board.flags, flags, sources));
  }

  std::string gcc(const std::string& arguments) const {
    return fmt::format(
        "arm-none-eabi-g++ {} --specs=rdimon.specs -T board.ld "
        "-Wl,--defsym=flash_start={},--defsym=ram_start={} start.o {}",
        board_.flags, board_.flash, board_.ram, arguments);
  }

  // gcc quietly uses its own linker if the folder has none, so ours must say its name.
  void expect_output(const std::string& arguments, const std::string& expected) const {
    EXPECT_THAT(must(gcc(arguments + " -B$BUILD/libexec/piggy -Wl,-v,--fatal-warnings -o out")),
                HasSubstr("piggy-ld"));
    EXPECT_EQ(boot(), expected) << arguments;
  }

  std::string boot() const {
    return must(
        fmt::format("timeout 60 qemu-system-arm -M {} -display none -semihosting -audiodev "
                    "none,id=none -kernel out </dev/null",
                    board_.machine));
  }

  void expect_output_and_size(const std::string& arguments, const std::string& expected) const {
    expect_output(arguments, expected);
    must(gcc(arguments + " -o gnu"));
    const auto [flash, ram] = use_of("out");
    const auto [gnu_flash, gnu_ram] = use_of("gnu");
    EXPECT_LE(flash, gnu_flash + gnu_flash / 100) << arguments;
    EXPECT_LE(ram, gnu_ram + gnu_ram / 100) << arguments;
  }

  std::string gdb(const std::string& commands) const {
    return must("gdb-multiarch -batch -nx out " + commands + " 2>&1");
  }

 private:
  // Flash is the size of the image; RAM ends where the heap starts.
  std::pair<size_t, size_t> use_of(const std::string& file) const {
    must("arm-none-eabi-objcopy -O binary " + file + " image");
    const std::string end = must("arm-none-eabi-nm " + file + " | grep __bss_end__");
    return {read("image").size(), std::stoul(end, nullptr, 16) - board_.ram};
  }

  Board board_{};
};

}  // namespace piggy::test
