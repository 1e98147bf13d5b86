#include <fmt/core.h>

#include "cli/shell.h"

namespace piggy::test {
namespace {

using testing::AllOf;

// `stock` has the kernel's own stub. The kernel covers 0x40003000 to about 0x40324000.
class Check : public Shell {
 protected:
  Check() {
    must("ln -s '" + kernel_path("") +
         "' kernels && ln -s kernels/stock/small.lz4.zImage stock && "
         "ln -s kernels/initrd.cpio initrd");
    write_tree("board.dtb", "");
  }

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
                    HasSubstr("help: load the initrd at 0x40400000")));
  EXPECT_THAT(check(1, fmt::format("stock --at 0x44000000 --dtb board.dtb@{:#x}", end)),
              HasSubstr("of the DTB"));
  EXPECT_THAT(check(1, "stock --at 0x40008000 --dtb board.dtb@0x40400000"),
              HasSubstr("the moved zImage overwrites"));
  EXPECT_THAT(check(1, "stock --at 0x44000000 --dtb board.dtb@0x40300000"),
              HasSubstr("the bss overwrites"));
  EXPECT_THAT(check(1, "stock --at 0x44000000 --dtb board.dtb@0x40004000"),
              HasSubstr("page table overwrites"));
}

TEST_F(Check, PiggysStubMovesWhatIsInTheWayIfThereIsRoom) {
  must("piggy zimage vmlinux --codec lz4 -o z");
  const std::string layout = "z --at 0x40008000 --initrd initrd@0x40200000";
  EXPECT_THAT(check(0, layout), HasSubstr("the initrd is in the kernel's way"));
  EXPECT_THAT(said(1, "piggy check --ram 0x40000000:4M " + layout), HasSubstr("no free RAM"));
  EXPECT_THAT(said(1, "piggy check --ram 0x40000000:3M z --at 0x40008000"),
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
  EXPECT_THAT(check(1, "u --at 0x40100000"), AllOf(HasSubstr("the uImage unpacks over itself"),
                                                   HasSubstr("load the uImage at 0x40400000")));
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
