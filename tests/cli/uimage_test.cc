#include "cli/shell.h"

namespace piggy::test {
namespace {

using UImageCommand = Shell;

TEST_F(UImageCommand, MatchesMkimageForEveryName) {
  must(R"(set -e
    export SOURCE_DATE_EPOCH=1700000000
    same() {
      mkimage -A arm -C none -a 0x8000 -e 0x8000 -n name "$@" -d piece theirs
      piggy uimage piece -o ours -a 0x8000 -n name "$@"
      cmp ours theirs
    }
    for flag in -A -O -C; do
      for word in $(mkimage $flag list 2>&1 | awk '/^\t/ && $1 != "invalid" { print $1 }'); do
        same $flag $word
      done
    done
    for type in standalone kernel kernel_noload ramdisk multi firmware script filesystem; do
      same -T $type
    done
    same -n 0123456789012345678901234567890123456789 -e 0x8010
    mkimage -A arm -C none -T multi -d piece:piece:piece theirs
    piggy uimage piece piece piece -o ours -T multi
    cmp ours theirs)");
}

TEST_F(UImageCommand, TakesItsDefaultsFromThePayload) {
  must("gzip -1 <Image >Image.gz; piggy zimage vmlinux -o ours --codec lz4 --filter");
  for (const std::string& file :
       {path("Image"), path("Image.gz"), path("ours"), kernel_path("stock/small.lzma.zImage")}) {
    const std::string listing =
        must("piggy uimage " + file + " -o u --load 0x40008000 >&2 && mkimage -l u");
    EXPECT_THAT(listing, HasSubstr("Image Name:   Linux-" + release_of("small.Image")));
    EXPECT_THAT(listing, HasSubstr("Entry Point:  40008000"));
    EXPECT_THAT(listing, HasSubstr(file.ends_with(".gz") ? "(gzip compressed)" : "(uncompressed)"));
  }
  EXPECT_THAT(said(0, "piggy uimage Image -o u"), HasSubstr("old U-Boots"));
  EXPECT_THAT(must("mkimage -l u"), HasSubstr("no loading done"));
  EXPECT_THAT(said(2, "piggy uimage Image.gz -o u"), HasSubstr("give --load"));
  must("piggy uimage piece -o u -a 0x8000 --codec lz4 && tail -c +65 u | lz4 -dc | cmp - piece");
}

TEST_F(UImageCommand, WarnsOfWhatWouldFailOnTheBoard) {
  must(
      "lz4 -l <piece >legacy; gzip <piece >gz; lzma <piece >lzma; "
      "head -c 8388609 /dev/zero | gzip >big");
  const std::string command = "piggy uimage -o u ";
  EXPECT_EQ(said(0, command + "gz -a 0x8000"), "");
  EXPECT_EQ(said(0, command + "piece -T ramdisk -C gzip"), "");
  EXPECT_THAT(said(0, command + "legacy -a 0x8000 -C lz4"), HasSubstr("legacy container"));
  EXPECT_THAT(said(0, command + "gz -a 0x8000 -C none"), HasSubstr("use --compression gzip"));
  EXPECT_THAT(said(0, command + "lzma -a 0x8000"), HasSubstr("does not state its size"));
  EXPECT_THAT(said(0, command + "big -a 0x8000"), HasSubstr("CONFIG_SYS_BOOTM_LEN"));
  EXPECT_THAT(said(0, command + "piece -a 0x7FC0 -e 0x8000"), HasSubstr("use --load 0x8000"));
  EXPECT_THAT(said(0, command + "piece -a 0x8000 -e 0x80000"), HasSubstr("use --entry 0x8000"));
  EXPECT_THAT(said(0, command + "vmlinux -a 0x8000"), HasSubstr("is an ELF file"));
}

TEST_F(UImageCommand, RefusesAndLeavesEarlierOutputWhole) {
  must(
      "echo earlier >u; xz <piece >xz; gzip <piece >gz; truncate -s 999 gz; touch empty; "
      "head -c 9999 " +
      kernel_path("stock/small.xz.zImage") + " >cut");
  const std::string command = "piggy uimage -o u ";
  EXPECT_THAT(said(1, command + "piece -a 0x880080000"), HasSubstr("use a FIT"));
  EXPECT_THAT(said(2, command + "piece -a 80008000"), HasSubstr("write 0x80008000"));
  EXPECT_THAT(said(1, command + "xz -a 0x8000"), HasSubstr("cannot unpack xz"));
  EXPECT_THAT(said(1, command + "gz -a 0x8000"), HasSubstr("gz: the gzip stream"));
  EXPECT_THAT(said(1, command + "cut"), HasSubstr("cut: the zImage needs"));
  EXPECT_THAT(said(1, command + "empty"), HasSubstr("the file is empty"));
  EXPECT_THAT(said(1, command + "piece -T flat_dt"), HasSubstr("dtc"));
  EXPECT_THAT(said(2, command + "piece -T imximage"), HasSubstr("boot ROM"));
  EXPECT_THAT(said(2, "SOURCE_DATE_EPOCH=soon " + command + "piece"), HasSubstr("EPOCH"));
  EXPECT_EQ(must("cat u"), "earlier\n");
}

}  // namespace
}  // namespace piggy::test
