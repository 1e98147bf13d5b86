// What `piggy check` foretells, against what U-Boot, the stubs and Linux then do.
#include <fmt/core.h>

#include "boot/board.h"

namespace piggy::test {
namespace {

constexpr const char* kStock = "kernels/stock/small.gzip.zImage";

class Foretold : public testing::Test, public BootFolder {
 protected:
  static std::string command(const std::string& words) {
    return "piggy check --ram 0x40000000:512M " + words;
  }
  bool passes(const std::string& words) const { return run(command(words)).status == 0; }

  // An address from the report `r`. `region(STAGE, NAME)` is a range.
  uint32_t address(const std::string& words, const std::string& expression) const {
    write("pick.py", R"(import json, sys
r = json.load(sys.stdin)
def safe(name):
    return int(r["safe_addresses"][name], 16)
def region(stage, name):
    [it] = [b for a in r["stages"] for b in a["regions"] if (a["name"], b["name"]) == (stage, name)]
    return range(int(it["address"], 16), int(it["address"], 16) + it["size"])
print(eval(sys.argv[1])))");
    return std::stoul(
        run(command(words) + " --json | python3 pick.py " + shell_quoted(expression)).out);
  }

  static std::string layout(const std::string& file, uint32_t at, uint32_t initrd) {
    return fmt::format("{} --at {:#x} --initrd kernels/initrd.cpio@{:#x}", file, at, initrd);
  }

  testing::AssertionResult shows(const std::string& until, const std::string& boot,
                                 const std::string& file, uint32_t at, uint32_t initrd) const {
    return u_boot_shows(*this, {{at, file}, {initrd, "kernels/initrd.cpio"}},
                        {"setenv bootargs console=ttyAMA0", "setenv initrd_high 0xffffffff",
                         fmt::format("{} {:#x} {:#x}:{:#x} $fdtcontroladdr", boot, at, initrd,
                                     read("kernels/initrd.cpio").size())},
                        until);
  }
};

TEST_F(Foretold, AnInitrdJustAfterTheZImageIsLostAndTheSafeAddressBoots) {
  constexpr uint32_t kAt = 0x44000000;
  const uint32_t after = align_up(kAt + read(kStock).size(), 4096);
  EXPECT_FALSE(passes(layout(kStock, kAt, after)));
  EXPECT_TRUE(shows("Initramfs unpacking failed|Kernel panic", "bootz", kStock, kAt, after));
  EXPECT_TRUE(shows(kUserSpace, "bootz", kStock, kAt,
                    address(layout(kStock, kAt, after), "safe('initrd')")));
}

TEST_F(Foretold, AUImageUnpacksOverItselfAndTheSafeAddressBoots) {
  constexpr uint32_t kAt = 0x40300000;
  constexpr uint32_t kInitrd = 0x47000000;
  must("piggy uimage kernels/small.Image --codec gzip --load 0x40208000 -o u");
  EXPECT_FALSE(passes(layout("u", kAt, kInitrd)));
  EXPECT_TRUE(shows("inflate.. returned|uncompress error", "bootm", "u", kAt, kInitrd));
  EXPECT_TRUE(
      shows(kUserSpace, "bootm", "u", address(layout("u", kAt, kInitrd), "safe('at')"), kInitrd));
}

TEST_F(Foretold, PiggysStubMovesTheInitrdToWhereTheMapHasIt) {
  constexpr uint32_t kAt = 0x44000000;
  constexpr uint32_t kInitrd = 0x40200000;
  must("piggy zimage kernels/small/vmlinux --codec lz4 --report pl011:0x9000000 -o z");
  const uint32_t moved = address(layout("z", kAt, kInitrd), "region('bss', 'initrd').start");
  EXPECT_TRUE(shows(fmt::format("moved the initrd from 0x0*{:x} to 0x0*{:x}", kInitrd, moved),
                    "bootz", "z", kAt, kInitrd));
}

// The board has no tree, so bootmeter passes a few bytes of ATAGs, and sees whether they survive.
TEST_F(Foretold, TheKernelsOwnStubMovesToWhereTheMapHasIt) {
  must("head -c 16 /dev/zero >probe");
  const std::string words = std::string(kStock) + " --at 0x40008000";
  for (const auto& [place, survives] :
       {std::pair{"region('unpacked', \"stub's page table\").start", false},
        {"region('moved', 'moved zImage').stop - 0x400", false},
        {"region('moved', \"stub's stack and heap\").start + 0xf80", false},
        {"region('moved', \"stub's stack and heap\").stop + 0x400", true}}) {
    const uint32_t at = address(words, place) & ~7U;
    EXPECT_EQ(passes(fmt::format("{} --initrd probe@{:#x}", words, at)), survives) << place;
    const std::string options =
        fmt::format("--board a9 --load-offset 0x8000 --params-offset {:#x}", at - 0x40000000);
    EXPECT_EQ(static_cast<bool>(keeps_the_rules(*this, kStock, "kernels/small.Image", options)),
              survives)
        << place;
  }
}

}  // namespace
}  // namespace piggy::test
