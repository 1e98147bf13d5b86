// What a loader cannot run draws the same warning from every command that makes it.
#include "cli/vendor_files.h"

namespace piggy::test {
namespace {

class Review : public VendorFiles {
 protected:
  Review() {
    must(R"(set -e
      { head -c 56 /dev/zero; printf ARMd; cat piece; } >arm64
      head -c 4096 vmlinux >elf; head -c 9999 zImage >cut; seq 999 >text
      head -c 5000 /dev/zero | tr '\0' '\201' >noise; echo 070701 >cpio
      echo '/dts-v1/; / { };' >board.dts; echo boot >boot.cmd
      mkimage -A arm -T ramdisk -d piece uInitrd
      gzip -k tiny elf arm64 old.dtb boot.cmd; lz4 -q tiny tiny.lz4; head -c 999 tiny.gz >cut.gz)");
  }

  // What piggy-mkimage warns of. The bytes must be mkimage's.
  std::string legacy(const std::string& flags) const {
    const std::string all = " -A arm -C none -a 8000 -e 8000 " + flags;
    return said(0, fmt::format("export SOURCE_DATE_EPOCH=1; mkimage {0} theirs && piggy-mkimage "
                               "{0} ours && cmp ours theirs",
                               all));
  }

  std::string fit(const std::string& flags) const {
    return said(0, "piggy-mkimage -f auto -A arm -C none -a 8000 -e 8000 " + flags + " fit");
  }
};

using Cases = std::vector<std::pair<std::string, std::string>>;

TEST_F(Review, NamesWhatWindowsDoesToAScript) {
  for (const auto& [make, message] :
       Cases{{R"(printf '# first\r\nboot\r\n')",
              "line 2 of the script ends in a carriage return (CRLF)"},
             {R"(printf '# first\rboot\r')", "carriage return (CR)"},
             {R"(printf '\xef\xbb\xbfboot\n')", "starts with a byte order mark"},
             {"iconv -t UTF-16 boot.cmd", "is in UTF-16"},
             {"iconv -t UTF-16LE boot.cmd", "is in UTF-16"},
             {"iconv -t UTF-16BE boot.cmd", "is in UTF-16"},
             {R"(printf 'boot\n\x1a')", "line 2 of the script has DOS's end-of-file mark"},
             {R"(printf 'setenv\xc2\xa0a 1\n')", "a no-break space"},
             {"echo 'setenv bootargs “ro quiet”'", "a curly quote"},
             {R"(printf 'echo\n\0boot\n')", "stops at the zero byte in line 2"},
             {"cat boot.cmd.gz", "the script is compressed with gzip"},
             {"cat uInitrd", "the script is a uImage"}}) {
    SCOPED_TRACE(make);
    must(make + " >script");
    EXPECT_THAT(legacy("-T script -d script"), HasSubstr(message));
    EXPECT_THAT(fit("-T script -d script"), HasSubstr(message));
    must("dumpimage -T flat_dt -p 0 -o stored fit && cmp stored script");
    EXPECT_THAT(said(0, "piggy uimage script -T script -o u && tail -c +73 u | cmp - script"),
                HasSubstr(message));
  }
}

TEST_F(Review, NamesAPayloadOfTheWrongKind) {
  for (const auto& [flags, message] :
       Cases{{"-d elf", "is an ELF file, which U-Boot would run as code"},
             {"-C gzip -d elf.gz", "unpacks to data that is an ELF file"},
             {"-T standalone -d elf", "is an ELF file"},
             {"-T firmware -O u-boot -d elf", "is an ELF file"},
             {"-d uInitrd", "is a uImage"},
             {"-d old.dtb", "is a device tree"},
             {"-d text", "is text"},
             {"-d cpio", "is a cpio archive"},
             {"-d noise", "does not start with ARM code"},
             {"-d cut", "the zImage needs"},
             {"-C gzip -d cut.gz", "the gzip stream"},
             {"-d arm64", "is an arm64 Image, but"},
             {"-C gzip -d arm64.gz", "is an arm64 Image, but"},
             {"-A arm64 -d zImage", "for 32-bit ARM, but the header says arm64"},
             {"-A powerpc -d Image", "for 32-bit ARM, but the header says powerpc"},
             {"-A arm64 -d noise", "has no arm64 Image header"},
             {"-C gzip -d zImage", "the label says gzip compressed, but the payload is a zImage"},
             {"-C gzip -d tiny.lz4", "but the payload is compressed with lz4"},
             {"-T firmware -C gzip -d tiny.lz4", "but the payload is compressed with lz4"},
             {"-T ramdisk -d uInitrd", "the ramdisk is a uImage"},
             {"-T ramdisk -d zImage", "the ramdisk is a zImage"}}) {
    EXPECT_THAT(legacy(flags), HasSubstr(message)) << flags;
    EXPECT_THAT(fit(flags), HasSubstr(message)) << flags;
  }
}

TEST_F(Review, KnowsTheOrderOfAMultiFileImage) {
  EXPECT_THAT(legacy("-T multi -d zImage:old.dtb"),
              HasSubstr("second file for the ramdisk: the ramdisk is a device tree"));
  EXPECT_THAT(legacy("-T multi -d zImage:piece:board.dts"),
              HasSubstr("the source of a device tree"));
  EXPECT_THAT(legacy("-T multi -d tiny.gz:piece"), HasSubstr("use -C gzip"));
  EXPECT_THAT(said(0, "piggy uimage -T multi zImage uInitrd -a 0x8000 -o u"),
              HasSubstr("is a uImage"));
}

TEST_F(Review, NamesAWrongTree) {
  EXPECT_THAT(said(0, "piggy-mkimage -A arm -T flat_dt -d old.dtb u"),
              HasSubstr("takes no compressed device tree"));
  EXPECT_THAT(fit("-d zImage -b zImage"), HasSubstr("/images/fdt-1: this is a zImage, not a DTB"));
  EXPECT_THAT(fit("-d zImage -b old.dtb.gz"), HasSubstr("the label says uncompressed"));
  must(
      "piggy-mkimage -f auto -A arm -C none -d zImage -b old.dtb fit; fdtput -t s fit "
      "/configurations/conf-1 kernel fdt-1");
  EXPECT_THAT(said(0, "piggy-mkimage -F fit"), HasSubstr("has \"fdt-1\" as its kernel"));
}

TEST_F(Review, ServesFitBuildAndRepackToo) {
  EXPECT_THAT(said(0, "piggy fit --kernel zImage --arch arm64 -o fit"),
              HasSubstr("for 32-bit ARM"));
  EXPECT_THAT(said(0, "piggy fit --kernel elf.gz --load 0x8000 -o fit"), HasSubstr("an ELF file"));
  EXPECT_THAT(said(0,
                   "piggy build tiny --text-offset 0x8000 --cpu armv7 --codec lz4 --fit-initrd "
                   "old.dtb -o out"),
              HasSubstr("the ramdisk is a device tree"));
  for (const char* options :
       {"-T multi -d zImage:piece", "-f auto -d zImage -i piece", "-T ramdisk -d piece"}) {
    wrap(options, "old");
    EXPECT_THAT(said(0, "piggy repack old --initrd uInitrd -o new"),
                HasSubstr("the ramdisk is a uImage"));
  }
}

TEST_F(Review, SaysWhichUBootStartsAKernelWithNoAddress) {
  // These unpack to 2.5 and 4.5 MiB, from under 0.5 MiB.
  must(
      "head -c 430K zImage | tail -c 400K | cat piece - >dense; "
      "for size in 2560 4608; do truncate -s ${size}K dense; gzip <dense >$size.gz; done");
  const std::string noload = "-T kernel_noload -a 0 -e 0 ";
  EXPECT_THAT(fit(noload + "-C gzip -d tiny.gz"), HasSubstr("U-Boot before 2024.04 cannot"));
  EXPECT_THAT(fit(noload + "-C gzip -d 2560.gz"), HasSubstr("needs U-Boot 2026.10"));
  EXPECT_THAT(fit(noload + "-C gzip -d 4608.gz"), HasSubstr("no U-Boot allows"));

  EXPECT_THAT(fit(noload + "-A arm64 -d arm64 -b old.dtb"),
              HasSubstr("over \"fdt-1\", which follows it"));
  for (const std::string options : {"", "--external 4K"}) {
    EXPECT_EQ(said(0, "piggy fit --kernel arm64 --dtb old.dtb --initrd text -o fit " + options),
              "");
    const Bytes bytes = read("fit");
    const auto place_of = [&](ByteView part) {
      return ByteView(bytes).find(part.text()).value_or(SIZE_MAX);
    };
    for (const Bytes& before : {read("old.dtb"), read("text"), ByteView("\1conf-1").copy()}) {
      EXPECT_LT(place_of(before), place_of(read("arm64")));
    }
    EXPECT_EQ(said(0, "piggy-mkimage -F fit"), "");
  }
}

TEST_F(Review, IsSilentOnOrdinaryBuilds) {
  must(
      R"(printf '# ядро\xc2\xa0é\r\necho “hello”\nsetenv a "b\xc2\xa0c" # d\xc2\xa0e\nboot\0' >script
          printf '\x08\x1c\xa0\xe3\x5b\x10\x81\xe3' | cat - zImage old.dtb >flash-kernel)");
  for (const char* flags :
       {"-d zImage", "-d flash-kernel", "-d Image", "-d kernels/debian/armhf.vmlinuz",
        "-C gzip -d tiny.gz", "-T kernel_noload -a 0 -e 0 -d zImage",
        "-A arm64 -C gzip -d arm64.gz", "-A mips -d noise", "-A riscv -d noise", "-e 8001 -d noise",
        "-O vxworks -d elf", "-T script -d script", "-T ramdisk -C gzip -d tiny.lz4",
        "-T ramdisk -C gzip -d cpio", "-T firmware -d elf", "-T firmware -O u-boot -d piece",
        "-T standalone -O u-boot -d noise", "-T filesystem -d tiny.gz"}) {
    EXPECT_EQ(legacy(flags), "") << flags;
    EXPECT_EQ(fit(flags), "") << flags;
  }
  for (const char* flags :
       {"-T script -C gzip -d boot.cmd", "-T firmware -C gzip -d piece",
        "-T multi -d zImage:tiny.gz:old.dtb", "-T multi -C gzip -d text:elf:old.dtb"}) {
    EXPECT_EQ(legacy(flags), "") << flags;
  }
}

}  // namespace
}  // namespace piggy::test
