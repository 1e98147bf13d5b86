// Images within a larger file: piggy info --scan, and --offset.
#include "cli/vendor_files.h"

namespace piggy::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;

class Dump : public VendorFiles {
 protected:
  // Erased flash with each file at its offset.
  void make_dump(const std::string& name, size_t size,
                 const std::vector<std::pair<size_t, std::string>>& files) const {
    Bytes dump(size, 0xff);
    for (const auto& [offset, file] : files) overwrite(dump, offset, read(file));
    write(name, dump);
  }

  // A line for each: its offset, size and kind.
  std::string found(const std::string& arguments) const {
    return run("piggy info --scan --json " + arguments +
               " | python3 -c 'import json, sys\nfor each in json.load(sys.stdin)[\"images\"]: "
               "print(each[\"offset\"], each[\"size\"], each[\"kind\"])'")
        .out;
  }

  std::string line(size_t offset, const std::string& file, const std::string& kind) const {
    return fmt::format("{} {} {}\n", offset, read(file).size(), kind);
  }
};

TEST_F(Dump, ScanFindsEachKindAtAnyOffsetAndOffsetOpensIt) {
  wrap("-d zImage", "uImage");
  make_fit("-E");
  must("truncate -s -3 fit");  // mkimage pads the last image
  make_zboot("tiny.gz");
  must(R"(cat zImage old.dtb >both; piggy zimage vmlinux -o own --codec lz4
          mkbootimg --kernel zImage --ramdisk piece -o boot.img
          mkbootimg --header_version 3 --vendor_ramdisk piece --dtb old.dtb --vendor_boot vendor.img
          for tool in xz zstd lz4 'lz4 -l' lzop bzip2; do $tool -c <tiny >"tiny.$tool"; done
          gzip -1 <kernels/initrd.cpio >initrd.gz)");
  const std::pair<std::string, std::string> images[] = {
      {"uImage", "uimage"},      {"fit", "fit"},
      {"both", "zimage"},        {"own", "zimage"},
      {"zboot", "zboot"},        {"boot.img", "android"},
      {"new.dtb", "dtb"},        {"vendor.img", "android"},
      {"vmlinux", "elf"},        {"tiny.gz", "stream"},
      {"tiny.xz", "stream"},     {"tiny.zstd", "stream"},
      {"tiny.lz4", "stream"},    {"tiny.lzop", "stream"},
      {"tiny.lz4 -l", "stream"}, {"tiny.bzip2", "stream"},
      {"initrd.gz", "stream"},   {"kernels/debian/arm64.vmlinuz", "image"}};
  for (const size_t shift : {0, 1}) {
    Bytes dump(shift);
    std::string expected;
    for (const auto& [file, kind] : images) {
      expected += line(dump.size(), file, kind);
      append(dump, read(file));
      dump.resize(dump.size() + 1000, 0xff);
    }
    write("dump", dump);
    EXPECT_EQ(found("dump"), expected);
    EXPECT_EQ(found("dump -j 1"), expected);
  }
  EXPECT_THAT(info("--scan dump"), AllOf(ContainsRegex("0x1 +[0-9,]+  uImage \"vendor\", kernel\n"),
                                         HasSubstr("own stub, 1 appended tree\n"),
                                         HasSubstr("xz stream: ARM Image, Linux 9.8.7\n"),
                                         HasSubstr("gzip stream: cpio archive\n")));
  write("list", found("dump"));
  must(R"sh(set -e; while read -r offset size _; do
      piggy compress dump --offset $(printf %#x $offset) --codec none -o cut
      test $(stat -c %s cut) = $size; cmp -n $size -i $offset:0 dump cut
    done <list)sh");
}

TEST_F(Dump, ScanFindsImagesAcrossTheEdgesOfItsChunks) {
  must("xz --format=lzma <tiny >tiny.lzma");
  wrap("-d tiny", "netgear");
  patch_header("netgear", 0, "b\"NGE \"");
  for (const size_t before : {0, 1, 2, 3}) {
    const size_t edge = 4 << 20;
    make_dump("dump", edge + 4096,
              {{0x1002, "tiny.lzma"}, {0x100000, "netgear"}, {edge - before, "old.dtb"}});
    EXPECT_EQ(found("dump"), line(0x1002, "tiny.lzma", "stream") +
                                 line(0x100000, "netgear", "uimage") +
                                 line(edge - before, "old.dtb", "dtb"));
  }
  EXPECT_EQ(found("dump --offset 1M --length 1M"), line(0x100000, "netgear", "uimage"));
}

TEST_F(Dump, ScanFindsNothingInLoadersProgramsAndOtherStreams) {
  // U-Boot has most of the magic numbers in its code, and piggy has them all.
  must(R"(cat /usr/lib/u-boot/qemu_arm*/u-boot.bin /usr/bin/mkimage $BUILD/piggy >dump
          for tool in gzip xz zstd lz4 bzip2 lzma; do $tool -1 </usr/bin/mkimage; $tool -1 <piece; done >>dump
          python3 -c 'import random, sys; sys.stdout.buffer.write(random.Random(0).randbytes(64 << 20))' >>dump)");
  EXPECT_THAT(said(1, "piggy info --scan dump"), HasSubstr("dump: no image was found"));
  EXPECT_THAT(said(1, ": >empty; piggy info --scan empty"), HasSubstr("no image was found"));
}

TEST_F(Dump, ScanLooksInsideADamagedImageAndNotInsideAFileSystem) {
  wrap("-d larger", "stale");
  write("squashfs", Bytes(8192));
  patch("squashfs", 0, {"hsqs\0\0\0\0\0\0\0\0\0\0\2\0\0\0\0\0\0\0\x11\0\0\0\0\0\4", 29});
  patch("squashfs", 41, "\x20");
  make_dump("dump", 1 << 20,
            {{0, "stale"}, {0x10000, "old.dtb"}, {0x80000, "squashfs"}, {0x81000, "new.dtb"}});
  EXPECT_EQ(found("dump"), line(0, "stale", "uimage") + line(0x10000, "old.dtb", "dtb") +
                               line(0x80000, "squashfs", "data"));
  EXPECT_THAT(info("--scan dump"), HasSubstr("DAMAGED: the uImage's data fails its crc32"));
  EXPECT_THAT(said(1, "piggy repack dump --offset 0x81000 --dtb old.dtb -o new"),
              HasSubstr("that is a file system"));
}

TEST_F(Dump, ScanStopsAtItsLimitsAndSaysWhere) {
  wrap("-d tiny", "uImage");
  must(R"(perl -e 'undef $/; print <> x 9000' old.dtb >trees
          head -c 64 uImage | perl -e 'undef $/; print <> x 3000' >headers
          perl -e 'print "\x1f\x8b\x08" x 1100000' >magics)");
  EXPECT_THAT(said(1, "piggy info --scan trees"),
              AllOf(HasSubstr("limit of 8,192 images"),
                    HasSubstr(fmt::format("--offset {:#x}", 8192 * read("old.dtb").size()))));
  EXPECT_THAT(said(1, "piggy info --scan headers"), HasSubstr("limit of 256 images are damaged"));
  EXPECT_THAT(said(1, "piggy info --scan magics"), HasSubstr("limit of 1,048,576 places"));
}

TEST_F(Dump, EveryCommandGivesWhatItDoesForTheImageAlone) {
  wrap("-d zImage", "uImage");
  const std::pair<const char*, const char*> commands[] = {
      {"unpack -o out/parts", "uImage"},
      {"zimage -o out/z --codec lz4", "uImage"},
      {"build -o out --codec lz4", "uImage"},
      {"check --ram 0x40000000:256M --at 0x42000000", "uImage"},
      {"check --ram 0x40000000:256M --at 0x40007fc0", "uImage"},
      {"uimage -o out/u -a 0x40008000", "zImage"},
      {"fit -o out/f -a 0x40008000 --kernel", "zImage"},
      {"embed -o out/e", "zImage"},
      {"flat -o out/i", "vmlinux"}};
  for (const auto& [command, file] : commands) {
    const auto result = [&, command = command](const std::string& input) {
      return must(
          fmt::format("rm -rf out; mkdir out; SOURCE_DATE_EPOCH=1 piggy {} {} >out/text; "
                      "test -s out/text && find out -type f | sort | xargs sha1sum",
                      command, input));
    };
    must(fmt::format("cp {0} input", file));
    const std::string alone = result("input");
    must(fmt::format("cat piece {0} piece >input", file));
    EXPECT_EQ(result("input --offset 100001"), alone) << command;
  }
  must("cat piece tiny piece >dump");
  EXPECT_THAT(must(fmt::format("piggy advise dump --offset 100001 --length {} --text-offset 0x8000 "
                               "--cpu armv7 --storage 12MB/s --json",
                               read("tiny").size())),
              HasSubstr(fmt::format("\"size\": {}", read("tiny").size())));
}

TEST_F(Dump, InfoPointsToTheScanForALoaderThatAKernelFollows) {
  // U-Boot has a zImage's magic number near its start.
  must("cat /usr/lib/u-boot/qemu_arm/u-boot.bin zImage >dump");
  EXPECT_THAT(said(1, "piggy info dump"),
              AllOf(HasSubstr("piggy info --scan"), Not(HasSubstr("a zImage starts"))));
  must(
      "head -c 4K /usr/lib/u-boot/qemu_arm/u-boot.bin | tail -c 2K | cat - kernels/small.Image "
      ">dump");
  EXPECT_THAT(said(0, "piggy info dump"), HasSubstr("piggy info --scan"));
  for (const char* kernel : {"small.Image", "debian/armel.Image", "debian/armhf.Image"}) {
    EXPECT_EQ(said(0, std::string("piggy info kernels/") + kernel), "");
  }
}

TEST_F(Dump, OffsetsCountFromTheFileAndWrongOnesAreExplained) {
  wrap("-d tiny", "uImage");
  make_dump("dump", 1 << 20, {{0x40000, "uImage"}});
  EXPECT_THAT(info("dump --offset 256K"),
              AllOf(ContainsRegex("0x40040 +[0-9,]+  └─ ARM Image"), Not(HasSubstr("padding"))));
  EXPECT_THAT(said(1, "piggy info dump"), HasSubstr("piggy info --scan"));
  // Without the kernel's banner, since a header's time and checksums may pass for ARM code.
  must("head -c $((0x40040)) dump >header");
  EXPECT_THAT(said(1, "piggy info header --offset 0x3fffe"),
              AllOf(HasSubstr("offset 0x3fffe has no image"), HasSubstr("3fffe  ff ff 27 05")));
  EXPECT_THAT(said(1, "piggy info dump --offset 1M"), HasSubstr("is past the file"));
  EXPECT_THAT(said(1, "piggy info dump --offset 256K --length 1M"), HasSubstr("786,432 bytes"));
  EXPECT_THAT(said(1, "piggy info dump --offset 256K --length 1K"), HasSubstr("cut short"));
  said(2, "piggy info dump --length 0");
  must("cat dump | piggy info - --offset 0x40000");
}

TEST_F(Dump, BuildRerunsForAnotherImageAndNotForTheRestOfTheDump) {
  must(
      "piggy zimage tiny -o a --text-offset 0x8000 --cpu armv7 --codec lz4; "
      "piggy repack a -o b --kernel larger");
  make_dump("dump", 1 << 20, {{0, "a"}, {0x80000, "b"}});
  const std::string build = "piggy build dump -o out --codec lz4 --why --offset ";
  must(build + "0 && cmp out/Image tiny");
  EXPECT_THAT(must(build + "0x80000 && cmp out/Image larger"), HasSubstr("its input changed"));
  patch("dump", 0x70000, "environment");
  EXPECT_THAT(must(build + "0x80000"), Not(HasSubstr("because")));
  // An Image in its own folder is left alone, but a file that only holds one is no such Image.
  must("cat piece tiny >out/Image");
  EXPECT_THAT(
      said(2, "piggy build out/Image --offset 100001 -o out --text-offset 0x8000 --cpu armv7"),
      HasSubstr("input"));
}

TEST_F(Dump, RepackChangesNothingButTheImage) {
  wrap("-d tiny", "small");
  must("piggy repack small -o large --kernel larger; { head -c 1024 /dev/zero; echo ext4; } >root");
  const auto with = [&](const std::string& name, const std::string& image, size_t root) {
    make_dump(name, 1 << 20, {{0, "piece"}, {0x20000, image}, {root, "root"}});
  };
  with("dump", "small", 0x80000);
  with("wanted", "large", 0x80000);
  must("piggy repack dump --offset 0x20000 -o same && cmp same dump");
  const std::string grow = "piggy repack dump --offset 0x20000 --kernel larger -o ";
  EXPECT_THAT(said(0, grow + "new && cmp new wanted"), HasSubstr("200,000 bytes of the padding"));
  EXPECT_EQ(said(0, grow + "new --length 384K && cmp new wanted"), "");
  must("piggy repack new --offset 0x20000 --kernel tiny -o back && cmp back dump");

  EXPECT_THAT(said(1, grow + "none --length 256K"), HasSubstr("the room ends at 0x60000"));
  // The file system's own zeros would be enough.
  with("dump", "small", 0x69000);
  EXPECT_THAT(said(1, grow + "none"),
              AllOf(HasSubstr("more than there is room for at offset 0x20000"),
                    HasSubstr("the room ends at 0x69000, where other data starts")));
  EXPECT_THAT(said(1, "piggy repack dump --offset 0x20040 --kernel larger -o none"),
              HasSubstr("repack the whole of it, with --offset 0x20000"));
  EXPECT_FALSE(has("none"));
}

TEST_F(Dump, RepackBehindAnSplLetsTheFileGrowAndShrink) {
  wrap("-d tiny", "small");
  must("piggy repack small -o large --kernel larger; cat piece small >a; cat piece large >b");
  EXPECT_THAT(said(0, "piggy repack a --offset 100001 --kernel larger -o new && cmp new b"),
              HasSubstr("grows by 200,000 bytes"));
  must("piggy repack b --offset 100001 --kernel tiny -o new && cmp new a");
  must("echo checksum >>b");
  EXPECT_THAT(said(0,
                   "piggy repack b --offset 100001 --kernel tiny -o new && "
                   "cmp <(wc -c <b; tail -c 9 b) <(wc -c <new; tail -c 9 new)"),
              HasSubstr("other data follows the old image closely"));
}

TEST_F(Dump, RepackAsksWhereARawImageEnds) {
  make_dump("dump", 1 << 20, {{0x1000, "tiny"}, {0x81000, "old.dtb"}});
  make_dump("wanted", 1 << 20, {{0x1000, "larger"}, {0x81000, "old.dtb"}});
  const std::string repack = "piggy repack dump --offset 4K --kernel larger -o new";
  EXPECT_THAT(said(2, repack), HasSubstr("give the size of its partition with --length"));
  must(repack + " --length 512K && cmp new wanted");
}

}  // namespace
}  // namespace piggy::test
