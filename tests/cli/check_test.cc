#include <fmt/core.h>

#include "cli/shell.h"

namespace piggy::test {
namespace {

using testing::AllOf;

// `stock` has the kernel's own stub. The kernel covers about 3 MiB from 0x40003000, and its end
// moves with Debian's sources, so an address near that comes from its symbols.
class Check : public Shell {
 protected:
  Check() {
    must("ln -s '" + kernel_path("") +
         "' kernels && ln -s kernels/stock/small.lz4.zImage stock && "
         "ln -s kernels/initrd.cpio initrd");
    write_tree("board.dtb", "");
  }

  // Where a symbol of the kernel lies in the board's RAM.
  uint64_t address_of(const std::string& symbol) const {
    const std::string line = must("arm-none-eabi-nm vmlinux | grep ' " + symbol + "$'");
    return std::stoul(line, nullptr, 16) - 0xc0000000 + 0x40000000;
  }
  uint64_t mib_after_kernel() const { return align_up(address_of("_end"), 1 << 20); }

  void write_tree(const std::string& name, const std::string& before_root) const {
    write("tree.dts", "/dts-v1/;" + before_root + R"(/ { #address-cells = <1>; #size-cells = <1>;
        memory@40000000 { device_type = "memory"; reg = <0x40000000 0x20000000>; }; };)");
    must("dtc -O dtb tree.dts -o " + name);
  }

  void write_fit(const std::string& load, const std::string& more = "") const {
    write("fit.its", fmt::format(R"(/dts-v1/; / {{ description = "test"; #address-cells = <1>;
        images {{
          kernel {{ data = /incbin/("stock"); type = "kernel"; arch = "arm"; os = "linux";
                    compression = "none"; load = <{0}>; entry = <{0}>; }};
          tree {{ data = /incbin/("board.dtb"); type = "flat_dt"; arch = "arm";
                  compression = "none"; {1} }}; }};
        configurations {{ default = "one"; one {{ kernel = "kernel"; fdt = "tree"; }}; }}; }};)",
                                 load, more));
    must("mkimage -f fit.its fit");
  }

  std::string check(int status, const std::string& words) const {
    return said(status, "piggy check --ram 0x40000000:512M " + words);
  }
  std::string last_line(const std::string& words) const {
    return run("piggy check " + words + " | tail -1").out;
  }
  // `tiny` has a header that claims 3 MiB, and 1 MiB of content that packs to about a fifth.
  void write_tiny_arm64_image(unsigned flags = 10) const {
    write("tiny.py", fmt::format(R"(import random, struct, sys
header = struct.pack("<IIQQQ24x4s4x", 0x14000010, 0, 0, 3 << 20, {}, b"ARMd")
content = header + b"Linux version 6.6.0 (a@b)\n\0" + random.Random(0).randbytes(180000)
sys.stdout.buffer.write(content.ljust(1 << 20, b"\0")))",
                                 flags));
    must("python3 tiny.py >tiny");
  }
  void add_to_tree(const std::string& nodes, const std::string& options = "") const {
    write("more.dts", "/include/ \"tree.dts\"\n/ { " + nodes + " };");
    must("dtc -q -O dtb more.dts -o more.dtb " + options);
  }
  std::string mkimage(const std::string& words) const {
    must("mkimage -A arm -O linux -T kernel " + words + " u");
    return "u --at 0x48000000";
  }
};

TEST_F(Check, DrawsEachStage) {
  const std::string map = must("piggy check stock --at 0x40008000 --dtb board.dtb@0x48000000");
  EXPECT_THAT(map,
              testing::ContainsRegex("RAM 0x40000000-0x60000000, 512 MiB\n\nloaded\n.*\nmoved\n.*"
                                     "\nunpacked\n.*\nbss\n.*Nothing was found that stops"));
  EXPECT_THAT(map, HasSubstr(fmt::format("0x40008000-{:#x}", 0x40008000 + read("Image").size())));
  EXPECT_EQ(check(0, "stock --at 0x44000000 --dtb board.dtb@0x48000000 --initrd initrd@0x48100000"),
            "");
}

TEST_F(Check, NamesWhatTheKernelsOwnStubOverwrites) {
  const uint64_t end = align_up(0x44000000 + read("stock").size(), 4096);
  EXPECT_THAT(check(1, fmt::format("stock --at 0x44000000 --initrd initrd@{:#x}", end)),
              AllOf(HasSubstr("the stub's stack and heap overwrites"), HasSubstr("of the initrd"),
                    HasSubstr(fmt::format("help: load the initrd at {:#x}", mib_after_kernel()))));
  EXPECT_THAT(check(1, fmt::format("stock --at 0x44000000 --dtb board.dtb@{:#x}", end)),
              HasSubstr("of the DTB"));
  const uint64_t past_bss = align_up(address_of("_end"), 4096);
  EXPECT_THAT(check(1, fmt::format("stock --at 0x40008000 --dtb board.dtb@{:#x}", past_bss)),
              HasSubstr("the moved zImage overwrites"));
  const uint64_t in_bss = align_up(address_of("__bss_start"), 4096);
  EXPECT_THAT(check(1, fmt::format("stock --at 0x44000000 --dtb board.dtb@{:#x}", in_bss)),
              HasSubstr("the bss overwrites"));
  EXPECT_THAT(check(1, "stock --at 0x44000000 --dtb board.dtb@0x40004000"),
              HasSubstr("page table overwrites"));
}

TEST_F(Check, PiggysStubMovesWhatIsInTheWayIfThereIsRoom) {
  must("piggy zimage vmlinux --codec lz4 -o z");
  const std::string layout = "z --at 0x40008000 --initrd initrd@0x40200000";
  EXPECT_THAT(check(0, layout), HasSubstr("the initrd is in the kernel's way"));
  EXPECT_THAT(said(1, "piggy check --ram 0x40000000:4M " + layout), HasSubstr("no free RAM"));
  const uint64_t up_to_bss = align_up(address_of("__bss_start"), 4096) - 0x40000000;
  EXPECT_THAT(
      said(1, fmt::format("piggy check --ram 0x40000000:{:#x} z --at 0x40008000", up_to_bss)),
      AllOf(HasSubstr("does not fit in RAM"), HasSubstr("no address in this RAM will do")));
  EXPECT_THAT(check(1, "z --at 0x44000000 --initrd initrd@0x44100000"),
              HasSubstr("the initrd overwrites"));
  EXPECT_THAT(check(1, "z --at 0x44000000 --core arm926"), HasSubstr("needs armv7"));
  EXPECT_THAT(check(1, "z --at 0x0 --in-flash"), HasSubstr("--zreladdr"));
  must("piggy zimage vmlinux --codec lz4 -o z --zreladdr 0x40008000");
  EXPECT_EQ(check(0, "z --at 0x0 --in-flash"), "");
  EXPECT_THAT(check(1, "z --at 0x0"), HasSubstr("the zImage is outside RAM"));
}

// Seeded layouts, crowded so that most have faults.
TEST_F(Check, TheAddressesThatItOffersPass) {
  must(
      "piggy zimage vmlinux --codec lz4 -o z && piggy uimage Image --codec lz4 -a 0x40008000 -o u");
  write("try.py", R"(import json, random, subprocess
def check(file, at):
    words = f"piggy check {file} --ram 0x40000000:32M --json --at {at['at']} " \
            f"--dtb board.dtb@{at['dtb']} --initrd initrd@{at['initrd']}"
    return json.loads(subprocess.run(words.split(), capture_output=True).stdout)
random.seed(4)
failed = 0
for file in ["stock", "z", "u", "Image"] * 15:
    at = {name: hex(0x40000000 + random.randrange(0, 6 << 20, 0x1000)) for name in ("at", "dtb", "initrd")}
    first = check(file, at)
    failed += not first["ok"]
    assert check(file, at | first["safe_addresses"])["ok"], (file, at)
print(failed > 30))");
  EXPECT_EQ(must("python3 try.py"), "True\n");
}

TEST_F(Check, FindsBadAddresses) {
  EXPECT_THAT(check(1, "stock --at 0x5ff00000"), HasSubstr("runs past the end of RAM"));
  EXPECT_THAT(check(1, "stock --at 0x44000002"), HasSubstr("ARM code cannot run at"));
  EXPECT_THAT(check(1, "stock --at 0x44000000 --dtb board.dtb@0x48000004"),
              HasSubstr("multiple of 8"));
  EXPECT_THAT(check(1, "Image --at 0x40100000"), HasSubstr("help: load the Image at 0x40008000"));
  EXPECT_THAT(check(0, "stock --at 0x4c000000"), HasSubstr("takes RAM to start at 0x48000000"));
  EXPECT_THAT(check(1, "stock --at 0x4c000000 --initrd initrd@0x42000000"),
              HasSubstr("below the RAM that the kernel uses"));
  EXPECT_THAT(check(1, "stock --at 0x44000000 --zreladdr 0x80008000"),
              HasSubstr("fixed kernel address"));
  EXPECT_THAT(check(1, "kernels/stock/armhf.lz4.zImage --at 0x44000000"),
              HasSubstr("built for 0x208000"));
  EXPECT_THAT(check(1, "stock --ram 0x880000000:1G --at 0x884000000"), HasSubstr("above 4 GiB"));
  write_tree("reserved.dtb", "/memreserve/ 0x44000000 0x1000;");
  EXPECT_THAT(check(0, "stock --at 0x44000000 --dtb reserved.dtb"),
              HasSubstr("the device tree reserves"));
}

TEST_F(Check, KnowsWhereAnArm64ImageRuns) {
  const std::string image = "kernels/debian/arm64.vmlinuz";
  EXPECT_EQ(check(0, image + " --at 0x40200000 --dtb board.dtb@0x48000000"), "");
  EXPECT_THAT(check(0, image + " --at 0x40280000"), HasSubstr("booti moves it to 0x40400000"));
  const uint64_t end = align_up(0x40200000 + read(image).size(), 4096);
  EXPECT_THAT(check(1, fmt::format("{} --at 0x40200000 --dtb board.dtb@{:#x}", image, end)),
              HasSubstr("the bss overwrites"));
  EXPECT_THAT(check(1, image + " --at 0x40200000 --core cortex-a7"), HasSubstr("needs arm64"));
}

TEST_F(Check, AUImageMayBeCopiedOverItselfButNotUnpacked) {
  mkimage("-C none -a 0x44000000 -e 0x44000000 -d stock");
  EXPECT_EQ(check(0, "u --at 0x44000000"), "");
  must("piggy uimage Image --codec gzip -a 0x40008000 -o u");
  EXPECT_THAT(check(1, "u --at 0x40100000"),
              AllOf(HasSubstr("the uImage unpacks over itself"),
                    HasSubstr(fmt::format("load the uImage at {:#x}", mib_after_kernel()))));
}

TEST_F(Check, WarnsFromTheUnpackedSizeOverEightMiB) {
  const auto sized = [&](size_t size) {
    must(fmt::format("cat Image >big && truncate -s {} big && gzip -1f big", size));
    return check(0, mkimage("-C gzip -a 0x40008000 -e 0x40008000 -d big.gz"));
  };
  EXPECT_EQ(sized(8 << 20), "");
  EXPECT_THAT(sized((8 << 20) + 1), HasSubstr("warning: the kernel unpacks to 8,388,609 bytes"));
}

TEST_F(Check, ALabelThatContradictsThePayloadIsAnError) {
  must("lz4 -l -c <Image >legacy && gzip -1 <Image >gz && lzma -0 <Image >endless");
  const std::string addresses = "-a 0x40008000 -e 0x40008000 ";
  EXPECT_THAT(check(1, mkimage(addresses + "-C lz4 -d legacy")),
              HasSubstr("error: the payload is in lz4's legacy"));
  EXPECT_THAT(check(1, mkimage(addresses + "-C none -d gz")), HasSubstr("error: the label says"));
  EXPECT_THAT(check(1, mkimage(addresses + "-C gzip -d stock")),
              HasSubstr("error: the label says"));
  EXPECT_THAT(check(0, mkimage(addresses + "-C lzma -d endless")),
              HasSubstr("does not state its size"));
}

TEST_F(Check, AWrongEntryComesWithTheRightAddress) {
  const std::string right = "use --load 0x40008000 --entry 0x40008000";
  EXPECT_THAT(check(1, mkimage("-C none -a 0x40007fc0 -e 0x40008000 -d stock")), HasSubstr(right));
  EXPECT_THAT(check(0, "u --at 0x40007fc0"),
              AllOf(HasSubstr("only old U-Boots"), HasSubstr(right)));
  EXPECT_THAT(check(1, mkimage("-C none -a 0x44000000 -e 0x40008000 -d stock")),
              HasSubstr("use --entry 0x44000000"));
}

TEST_F(Check, FollowsAFitsOwnAddressesAndTakesRamFromItsTree) {
  write_fit("0x44000000");
  EXPECT_EQ(said(0, "piggy check fit --at 0x48000000"), "");
  EXPECT_THAT(said(1, "piggy check fit --at 0x44100000"), HasSubstr("of the FIT"));
  EXPECT_THAT(said(2, "piggy check fit --config two"), HasSubstr("no configuration \"two\""));
  write_fit("0x44000000", "load = <0x40100000>;");
  EXPECT_THAT(said(1, "piggy check fit"), HasSubstr("the Image overwrites"));
  write_fit("44008000");
  EXPECT_THAT(said(1, "piggy check fit --at 0x48000000"),
              AllOf(HasSubstr("the zImage is outside RAM"), HasSubstr("was 0x44008000 meant?")));
}

TEST_F(Check, LooksAtWhatIsAppended) {
  must("piggy zimage vmlinux --codec lz4 -o z --appended-dtb && cat z board.dtb >with");
  EXPECT_THAT(must("piggy check with --at 0x44000000"), HasSubstr("RAM 0x40000000-0x60000000"));
  EXPECT_THAT(check(0, "with --at 0x44000000 --dtb board.dtb@0x48000000"),
              HasSubstr("takes the place"));
  must("cat z tree.dts >with");
  EXPECT_THAT(check(1, "with --at 0x44000000"), HasSubstr("the source of a device tree"));
  must("piggy zimage vmlinux --codec lz4 -o z && cat z board.dtb >with");
  EXPECT_THAT(check(1, "with --at 0x44000000"), HasSubstr("does not look for one"));
  // Debian's stub does look, and keeps the tree clear of the bss.
  must("cat kernels/debian/armel.vmlinuz board.dtb >with");
  EXPECT_THAT(must("piggy check with --at 0x40008000 --zreladdr 0x40008000"),
              testing::ContainsRegex("\nbss\n.* DTB\n"));
}

TEST_F(Check, NamesTheCausesOfSlownessThatApply) {
  const std::string stock = "stock --at 0x44000000 --core ";
  EXPECT_THAT(check(0, stock + "cortex-a7"), HasSubstr("ACTLR.SMP"));
  EXPECT_THAT(check(0, stock + "cortex-a9"),
              AllOf(HasSubstr("WRITETHROUGH"), Not(HasSubstr("ACTLR"))));
  EXPECT_THAT(check(0, stock + "cortex-a15"), Not(testing::ContainsRegex("ACTLR|CONFIG|uncached")));
  EXPECT_THAT(
      check(0, "kernels/debian/armel.vmlinuz --at 0x44000000 --zreladdr 0x40008000 --core arm926"),
      HasSubstr("CONFIG_DEBUG_UNCOMPRESS"));
  const std::string far = " --at 0x58000000 --zreladdr 0x40008000";
  EXPECT_THAT(check(0, "kernels/debian/armel.vmlinuz" + far), HasSubstr("uncached"));
  EXPECT_EQ(check(0, "stock" + far), "");  // it fits in the 2 MiB where it runs
  EXPECT_THAT(check(0, "stock --at 0x40000000"), HasSubstr("with the caches off"));
  must("piggy zimage vmlinux --codec lz4 -o z");
  EXPECT_EQ(check(0, "z --at 0x44000000 --core cortex-a7"), "");
}

TEST_F(Check, TheTreeAndTheInitrdOfA32BitKernelShareNoPage) {
  must("piggy zimage vmlinux --codec lz4 -o z && head -c 5000 initrd >short");
  const std::string words = " --at 0x41000000 --initrd short@0x43000000 --dtb board.dtb@";
  for (const std::string file : {"stock", "z"}) {
    EXPECT_THAT(check(1, file + words + "0x43001400"), HasSubstr("shares a page with the DTB"));
    EXPECT_EQ(check(0, file + words + "0x43002000"), "");
    // U-Boot lets a tree end at a page, and then adds to it.
    EXPECT_THAT(check(1, file + words + "0x42fff000"), HasSubstr("room that U-Boot adds"));
    EXPECT_EQ(check(0, file + words + "0x42fff000 --loader plain"), "");
  }
}

TEST_F(Check, KnowsHowMuchA32BitKernelMaps) {
  add_to_tree("", "-S 0x180000");
  const std::string words = "stock --at 0x44000000 --dtb more.dtb@";
  EXPECT_EQ(check(0, words + "0x48080000"), "");
  EXPECT_THAT(check(1, words + "0x48080008"),
              AllOf(HasSubstr("past the window"), HasSubstr("passes the DTB on as it is")));
  EXPECT_EQ(check(0, words + "0x48080008 --loader u-boot"), "");  // it takes the padding off

  must("head -c 4096 initrd >page");
  const std::string large = "stock --ram 0x40000000:1G --at 0x44000000 --initrd page@";
  EXPECT_EQ(check(0, large + "0x6ffff000"), "");
  EXPECT_THAT(check(1, large + "0x6ffff004"), HasSubstr("past the first 768 MiB"));
  const std::string in_place = " --env initrd_high=0xffffffff --env bootargs=";
  EXPECT_THAT(check(1, large + "0x60000000" + in_place + "vmalloc=496M"),
              HasSubstr("past the first 512 MiB"));
  EXPECT_THAT(check(1, large + "0x50000000" + in_place + "mem=256M"), HasSubstr("is told of"));
  EXPECT_THAT(check(1, large + "0x50000000" + in_place + "mem=2G"), HasSubstr("is not there"));
  EXPECT_THAT(check(1, large + "0x40400000" + in_place + "mem=5M"), HasSubstr("needs about"));
}

TEST_F(Check, ReadsARawImagesBssFromItsCode) {
  EXPECT_THAT(must("piggy check Image --ram 0x40000000:512M --at 0x40008000"),
              testing::ContainsRegex(fmt::format("-{:#x} [^\n]* bss\n", address_of("__bss_stop"))));
}

TEST_F(Check, PlansFromTheMemoryNodeThatTheStubWillRead) {
  must("piggy zimage vmlinux --codec lz4 -o z");
  const std::string placeholder = "memory@40000000 { reg = <0x40000000 0x200000>; };";
  const std::string words = "z --at 0x40008000 --dtb more.dtb@0x48000000";
  add_to_tree(placeholder);
  EXPECT_THAT(check(1, words), AllOf(HasSubstr("the stub halts"), HasSubstr("--loader")));
  EXPECT_THAT(check(0, words + " --loader u-boot"), Not(HasSubstr("warning")));
  add_to_tree(placeholder + "chosen { bootargs = \"mem=512M\"; };");
  EXPECT_THAT(check(0, words), Not(HasSubstr("warning")));
}

TEST_F(Check, AKernelMustHaveCodeForTheCore) {
  const auto refusal = [&](const std::string& file, const std::string& core) {
    return said(1, "piggy check " + file + " --core " + core);
  };
  EXPECT_THAT(refusal("kernels/debian/armel.vmlinuz", "cortex-a9"), HasSubstr("not among the"));
  EXPECT_THAT(refusal("kernels/debian/rpi.vmlinuz", "cortex-a7"), HasSubstr("not among the"));
  must("piggy check kernels/debian/rpi.vmlinuz --core arm1176");
  EXPECT_THAT(refusal("stock", "cortex-a76"), HasSubstr("only in user space"));
  must("piggy check stock --core cortex-a53");

  // With LPAE, the flags of each processor's first mapping are those of a long descriptor.
  write("lpae.py", R"(import subprocess
at = {line.split()[2]: int(line.split()[0], 16) - 0xc0008000
      for line in subprocess.getoutput("arm-none-eabi-nm vmlinux | grep __proc_info_").split("\n")}
image = bytearray(open("Image", "rb").read())
for record in range(at["__proc_info_begin"], at["__proc_info_end"], 52):
    image[record + 8:record + 12] = (0x71d).to_bytes(4, "little")
open("lpae", "wb").write(image))");
  must(
      "python3 lpae.py && piggy check lpae --core cortex-a7 && piggy check Image --core cortex-a9");
  EXPECT_THAT(refusal("lpae", "cortex-a9"), HasSubstr("needs LPAE"));

  write_tiny_arm64_image(12);
  must("piggy zimage tiny --codec lz4 -o z && piggy check z --core cortex-a55");
  EXPECT_THAT(refusal("tiny", "cortex-a53"), HasSubstr("16 KiB pages"));
  EXPECT_THAT(refusal("z", "cortex-a72"), HasSubstr("16 KiB pages"));
}

TEST_F(Check, BootiMovesAndClaimsWhatTheHeaderSays) {
  write_tiny_arm64_image();
  must("piggy zimage tiny --codec lz4 -o z");
  EXPECT_THAT(check(1, "z --at 0x40080000 --dtb board.dtb@0x40480000"),
              HasSubstr("the moved zImage overwrites"));
  const std::string words = "z --at 0x40200000 --initrd initrd@0x40480000";
  EXPECT_THAT(check(1, words), HasSubstr("booti refuses the initrd"));
  check(0, words + " --loader plain");
  check(0, words + " --loader u-boot-2019.01");
  EXPECT_THAT(check(1, "tiny --at 0x40280000 --loader plain"), HasSubstr("multiple of 2 MiB"));
  EXPECT_EQ(check(0, "tiny --at 0x40280000 --loader u-boot"), "");
  EXPECT_THAT(check(0, "tiny --at 0x40280000"), HasSubstr("other loaders do not"));
  EXPECT_THAT(check(1, "tiny --at 0x40200040"), HasSubstr("other loaders do not"));
  EXPECT_EQ(check(0, "tiny --at 0x40200040 --loader u-boot"), "");

  must("gzip <tiny >packed");
  const std::string packed = "packed --at 0x40200000 --dtb board.dtb@0x48000000 --env fdt_high=";
  EXPECT_THAT(check(1, packed), HasSubstr("set kernel_comp_addr_r"));
  EXPECT_THAT(must("piggy check packed --at 0x40200000 --dtb board.dtb@0x48000000"),
              HasSubstr("where U-Boot unpacks the Image (--env)"));
  const std::string set_up = packed + " --env kernel_comp_size=100000 --env kernel_comp_addr_r=";
  EXPECT_EQ(check(0, set_up + "44000000"), "");
  EXPECT_THAT(check(1, set_up + "47f80000"), HasSubstr("of the DTB"));
}

TEST_F(Check, FollowsEachReleasesWayWithKernelNoload) {
  write_tiny_arm64_image();
  write("fit.its", R"(/dts-v1/; / { description = "test"; #address-cells = <1>;
      images {
        kernel { data = /incbin/("tiny"); type = "kernel_noload"; arch = "arm64"; os = "linux";
                 compression = "none"; load = <0>; entry = <0>; };
        ramdisk { data = /incbin/("initrd"); type = "ramdisk"; arch = "arm64"; os = "linux"; }; };
      configurations { default = "one"; one { kernel = "kernel"; ramdisk = "ramdisk"; }; }; };)");
  must("mkimage -f fit.its fit");
  EXPECT_THAT(check(1, "fit --at 0x48000000"), AllOf(HasSubstr("the moved Image overwrites"),
                                                     HasSubstr("with U-Boot from 2024.04;")));
  EXPECT_EQ(check(0, "fit --at 0x48000000 --loader u-boot-2024.01"), "");
  EXPECT_THAT(check(1, "fit --at 0x40080000 --loader u-boot-2024.01"), HasSubstr("of the FIT"));

  must("gzip <tiny >packed && mkimage -A arm64 -T kernel_noload -C gzip -a 0 -e 0 -d packed u");
  const std::string words = "u --at 0x48000000 --loader u-boot-";
  EXPECT_THAT(check(1, words + "2024.01"), HasSubstr("cannot start a compressed kernel_noload"));
  EXPECT_THAT(check(0, words + "2024.04"), Not(HasSubstr("error")));
  must(
      "truncate -s 1200K tiny && gzip <tiny >packed && "
      "mkimage -A arm64 -T kernel_noload -C gzip -a 0 -e 0 -d packed u");
  EXPECT_THAT(check(1, words + "2026.07"), HasSubstr("buffer for this kernel_noload has 1 MiB"));
  EXPECT_THAT(check(0, words + "2026.10"), Not(HasSubstr("error")));

  must("mkimage -A arm -T kernel_noload -C none -a 40008000 -e 40008000 -d stock u");
  EXPECT_THAT(check(1, "u --at 0x44000000"), HasSubstr("use --entry 0"));
}

TEST_F(Check, FollowsUBootsEnvironment) {
  const std::string words =
      "stock --at 0x44000000 --dtb board.dtb@0x40100000 "
      "--initrd initrd@0x48000000 --env ";
  EXPECT_EQ(check(0, words + "fdt_high="), "");  // U-Boot takes it out of the kernel's way
  EXPECT_THAT(check(1, words + "fdt_high=0xffffffff"), HasSubstr("of the DTB"));
  EXPECT_THAT(check(1, words + "initrd_high=40400000"),
              AllOf(HasSubstr("of the initrd"), HasSubstr("U-Boot chose the place")));
  EXPECT_THAT(check(1, words + "initrd_high=40100000"), HasSubstr("finds no room"));
  EXPECT_THAT(check(1, words + "fdt_high= --ram 0x40000000:1G"), HasSubstr("past the first 768"));
  write("saved",
        "\xef\xbb\xbf"
        "bootm_size=0x10000000\r\n# caf\xc3\xa9\r\nfdt_high=\r\n\r\nEnvironment size: 9\r\n");
  EXPECT_THAT(check(0, words + "saved --ram 0x40000000:1G"), Not(HasSubstr("initrd")));
  EXPECT_THAT(check(2, words + "fdt_high=high"), HasSubstr("not a hex number"));
  EXPECT_THAT(check(1, words + "initrd"), HasSubstr("NAME=VALUE"));
  EXPECT_THAT(check(2, words + "saved --loader plain"), HasSubstr("--loader is plain"));
  EXPECT_THAT(check(2, words + "saved --loader u-boot-24"), HasSubstr("is not a loader"));

  // On arm64 this is only a limit.
  write_tiny_arm64_image();
  EXPECT_THAT(
      must("piggy check tiny --at 0x40200000 --dtb board.dtb@0x48000000 --env fdt_high=ffffffff"),
      testing::ContainsRegex("0x5d7fc000-[^\n]* DTB"));
}

TEST_F(Check, KnowsWhatTheLoaderNeedsAndRefuses) {
  EXPECT_THAT(check(0, "stock --at 0x44000000 --dtb board.dtb@0x5dd00000"),
              HasSubstr("may overwrite the loader"));
  EXPECT_THAT(check(1, "stock --at 0x44000000 --loader-ram 0x44100000:1M"),
              HasSubstr("overwrites the loader"));
  EXPECT_THAT(check(1, "Image --at 0x40008000 --loader u-boot"), HasSubstr("bootz takes only"));
  const std::string wrapped = mkimage("-C none -a 0x44000000 -e 0x44000000 -d stock");
  EXPECT_THAT(check(1, wrapped + " --loader plain"), HasSubstr("does not open a uImage"));
  EXPECT_THAT(check(1, wrapped + " --bootm-len 1M"), HasSubstr("stops at 1 MiB"));
}

TEST_F(Check, PassesOnlyLinuxUnderItsOwnLabels) {
  const std::string words = "-C none -a 0x44000000 -e 0x44000000 -d ";
  must("seq 400000 >noise");
  EXPECT_THAT(check(1, mkimage(words + "noise")), HasSubstr("not a Linux kernel"));
  EXPECT_THAT(check(1, mkimage(words + "stock -A arm64")), HasSubstr("--arch arm"));
  EXPECT_THAT(check(1, mkimage(words + "stock -A mips")), HasSubstr("--arch arm"));
  EXPECT_THAT(check(1, mkimage(words + "stock -O u-boot")), HasSubstr("--os linux"));
}

TEST_F(Check, TheLastLineAgreesWithTheWarningsAndSaysWhatWasNotJudged) {
  EXPECT_EQ(last_line("stock"),
            "Nothing is wrong with the file itself. Not judged: any address "
            "(--ram and --at), the core (--core).\n");
  const std::string all = "stock --dtb board.dtb@0x4a000000 --loader plain --core cortex-a15 --at ";
  EXPECT_EQ(last_line(all + "0x44000000"), "Nothing was found that stops the boot.\n");
  EXPECT_EQ(last_line(all + "0x4c000000"), "The boot may go wrong: see the warnings.\n");
  EXPECT_THAT(last_line(all + "0x40000000"), HasSubstr("but it may be slow"));
  EXPECT_EQ(last_line(all + "0x4a000000"), "The boot would fail.\n");
  check(0, all + "0x44000000 --strict");
  check(1, all + "0x4c000000 --strict");
  check(1, "stock --at 0x44000000 --strict");
  EXPECT_THAT(must("piggy check stock --json"), HasSubstr("\"not_judged\""));
}

TEST_F(Check, RefusesWhatItCannotJudge) {
  EXPECT_THAT(said(2, "piggy check stock --at 0x44000000"), HasSubstr("RAM is not known"));
  EXPECT_THAT(check(2, "stock"), HasSubstr("give --at"));
  EXPECT_THAT(said(0, "piggy check stock"), HasSubstr("only the file was checked"));
  EXPECT_THAT(said(2, "piggy check stock --ram 40000000:512M"), HasSubstr("ambiguous"));
  EXPECT_THAT(said(2, "piggy check stock --ram 512M"), HasSubstr("BASE:SIZE"));
  EXPECT_THAT(check(2, "stock --at 0x44000000 --initrd initrd"), HasSubstr("FILE@ADDRESS"));
  EXPECT_THAT(check(2, "stock --at 0x44000000 --dtb board.dtb@48000000"), HasSubstr("ambiguous"));
  EXPECT_THAT(check(1, "stock --at 0x44000000 --dtb tree.dts"),
              HasSubstr("source of a device tree"));
  EXPECT_THAT(check(1, "vmlinux --at 0x44000000"), HasSubstr("piggy build"));
  EXPECT_THAT(check(1, "board.dtb --at 0x44000000"), HasSubstr("no kernel"));
  must("head -c 1000000 stock >cut && cp board.dtb 'a@1.dtb'");
  EXPECT_THAT(check(1, "cut --at 0x44000000"), HasSubstr("error: cut: "));
  EXPECT_EQ(check(0, "stock --at 0x44000000 --dtb a@1.dtb"), "");
}

}  // namespace
}  // namespace piggy::test
