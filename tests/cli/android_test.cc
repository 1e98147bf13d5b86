// Android boot images, beside Debian's mkbootimg and unpack_bootimg.
#include "cli/vendor_files.h"

namespace piggy::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;

class Android : public VendorFiles {
 protected:
  Android() { must("echo ramdisk | gzip >ramdisk; echo second >second"); }

  // With all that the version has a place for. Later options count.
  void make(int version, const std::string& output, const std::string& options = "") const {
    must(fmt::format(
        "mkbootimg --header_version {} --kernel tiny --ramdisk ramdisk --board test --os_version "
        "11.2.3 --os_patch_level 2021-05 --base 0x40000000 --cmdline \"quiet $(seq -s, 200)\" "
        "--dtb old.dtb {} {} -o {}",
        version, version < 3 ? "--second second" : "", options, output));
  }

  void make_vendor_boot(const std::string& output, const std::string& options = "") const {
    must(
        fmt::format("mkbootimg --header_version 3 --vendor_ramdisk ramdisk --dtb old.dtb "
                    "--vendor_cmdline quiet --pagesize 4096 {} --vendor_boot {}",
                    options, output));
  }

  void add(const std::string& arguments) const {
    must("python3 -B $SOURCE/tests/cli/android.py " + arguments);
  }
};

TEST_F(Android, InfoShowsTheHeaderAndEachSection) {
  make(2, "boot.img", "--kernel zImage");
  EXPECT_THAT(
      info("boot.img"),
      AllOf(
          HasSubstr("Android boot image \"test\""),
          HasSubstr("header version 2, pages of 2,048 bytes, Android 11.2.3, patch level 2021-05"),
          HasSubstr(",199,200\n"), ContainsRegex("id: sha1 [0-9a-f.]+ ok"),
          ContainsRegex("0x800 +[0-9,]+  ├─ kernel"), HasSubstr("loads at 0x40008000"),
          HasSubstr("ARM Image, Linux " + release_of("small.Image")), HasSubstr("├─ ramdisk"),
          HasSubstr("├─ second stage"), HasSubstr("device tree \"old\"")));
  EXPECT_EQ(must("piggy info boot.img --json | python3 -c 'import json, sys; t = "
                 "json.load(sys.stdin)[\"tree\"]; print(t[\"kind\"], t[\"header_version\"], "
                 "*(each[\"section\"] for each in t[\"parts\"]))'"),
            "android 2 kernel ramdisk second dtb\n");
  for (const auto& [part, file] : {std::pair{"zImage", "zImage"},
                                   {"Image", "Image"},
                                   {"initrd.gz", "ramdisk"},
                                   {"second.bin", "second"},
                                   {"board.dtb", "old.dtb"}}) {
    EXPECT_TRUE(holds("boot.img", part, file)) << part;
  }
  EXPECT_THAT(said(1, "piggy check boot.img"), HasSubstr("take the kernel out"));
}

TEST_F(Android, RepackGivesTheBytesThatMkbootimgWould) {
  for (const int version : {0, 1, 2, 3}) {
    for (const std::string pages : {"--pagesize 2048", "--pagesize 16384"}) {
      make(version, "boot.img", pages);
      make(version, "wanted", pages + " --kernel larger --ramdisk piece");
      EXPECT_EQ(said(0, "piggy repack boot.img -o same && cmp same boot.img"), "");
      EXPECT_EQ(
          said(0, "piggy repack boot.img -o new --kernel larger --initrd piece && cmp new wanted"),
          "")
          << version << pages;
    }
  }
  must("cat quiet.dtb old.dtb >before; cat quiet.dtb new.dtb >after");
  make(2, "boot.img", "--dtb before");
  make(2, "wanted", "--dtb after");
  must("piggy repack boot.img -o new --dtb new.dtb --which-dtb 2 && cmp new wanted");
}

TEST_F(Android, AnEmptyRamdiskOfAGenericImageCanBeFilled) {
  must("mkbootimg --header_version 3 --kernel tiny -o boot.img");
  must("mkbootimg --header_version 3 --kernel tiny --ramdisk piece -o wanted");
  must("piggy repack boot.img -o new --initrd piece && cmp new wanted");
  EXPECT_EQ(must("piggy unpack boot.img -o parts >/dev/null; ls parts"), "Image\n");
  EXPECT_THAT(
      said(0, "piggy repack boot.img -o new --dtb new.dtb --text-offset 0x8000 --cpu armv7"),
      HasSubstr("hides that of vendor_boot.img"));
}

TEST_F(Android, TheRecoverysOverlaysMoveWithTheirOffset) {
  make(1, "plain");
  add("dtbo plain boot.img piece");
  must(
      "piggy repack boot.img -o new --kernel larger; unpack_bootimg --boot_img new --out out; "
      "cmp out/kernel larger && cmp out/recovery_dtbo piece");
}

TEST_F(Android, VendorBootGetsANewRamdiskAndTree) {
  for (const std::string pages : {"--pagesize 2048", "--pagesize 4096"}) {
    make_vendor_boot("vendor.img", pages);
    make_vendor_boot("wanted", pages + " --vendor_ramdisk piece --dtb new.dtb");
    must("piggy repack vendor.img -o new --initrd piece --dtb new.dtb && cmp new wanted");
  }
  EXPECT_THAT(said(1, "piggy repack vendor.img -o new --kernel tiny"), HasSubstr("holds no Image"));
  EXPECT_THAT(said(1, "piggy zimage vendor.img -o new"), HasSubstr("holds no kernel"));

  add("vendor-4 vendor.img vendor4.img second");
  add("vendor-4 wanted wanted4 second");
  EXPECT_THAT(info("vendor4.img"),
              AllOf(HasSubstr("vendor_boot image"), HasSubstr("ramdisk \"dlkm\""),
                    HasSubstr("androidboot.hardware=test")));
  EXPECT_TRUE(holds("vendor4.img", "initrd-dlkm.bin", "second"));
  EXPECT_THAT(
      said(0, "piggy repack vendor4.img -o new --initrd piece --dtb new.dtb && cmp new wanted4"),
      HasSubstr("the first of 2 ramdisks"));
}

TEST_F(Android, SaysWhichSignatureIsLost) {
  for (const auto& [version, what, warning] :
       {std::tuple{3, "version-4", "the boot signature, which certifies a generic kernel, is lost"},
        {0, "avb1", "the signature for Verified Boot 1 is lost"}}) {
    make(version, "plain");
    add(fmt::format("{} plain boot.img", what));
    EXPECT_THAT(info("boot.img"), HasSubstr("signature"));
    EXPECT_EQ(said(0, "piggy repack boot.img -o same --kernel tiny && cmp same boot.img"), "");
    EXPECT_THAT(said(0, "piggy repack boot.img -o new --kernel larger"), HasSubstr(warning));
    EXPECT_THAT(info("new"), Not(HasSubstr("signature")));
    EXPECT_TRUE(holds("new", "Image", "larger"));
  }
}

TEST_F(Android, AnAvbFooterStaysAtTheEndOfThePartition) {
  make(2, "plain");
  make(2, "wanted", "--kernel larger");
  must("printf SEANDROIDENFORCE | tee -a plain >>wanted");
  add("avb plain boot.img 1048576");
  EXPECT_EQ(said(0, "piggy info boot.img | grep -q 'image: sha256 .* ok'"), "");
  EXPECT_THAT(said(0, "piggy repack boot.img -o new --kernel larger"),
              AllOf(HasSubstr("the AVB signature is lost"), HasSubstr("avbtool")));
  const Bytes fresh = read("new");
  const Bytes wanted = read("wanted");
  ASSERT_EQ(fresh.size(), 1048576U);
  EXPECT_TRUE(ByteView(fresh).slice(0, wanted.size()) == wanted);
  const ByteView footer = ByteView(fresh).from(fresh.size() - 64);
  EXPECT_EQ(footer.read<Be64>(12), wanted.size());
  EXPECT_TRUE(ByteView(fresh).has_at(footer.read<Be64>(20), "AVB0"));
  EXPECT_THAT(said(0, "piggy info new"), HasSubstr("was changed after it was signed for AVB"));
  must("piggy repack new -o back --kernel tiny && cmp back boot.img");

  EXPECT_THAT(said(1, "piggy repack boot.img -o large --kernel Image"),
              HasSubstr("more than the partition of 1 MiB"));
  EXPECT_FALSE(has("large"));
  // In a dump, only the footer shows where the partition ends.
  must("cat piece boot.img plain >dump; cat piece new plain >wanted");
  must("piggy repack dump --offset 100001 -o dump.new --kernel larger && cmp dump.new wanted");
}

TEST_F(Android, RenewsTheIdByTheFormulaThatItHad) {
  make(0, "plain");
  make(0, "larger.img", "--kernel larger");
  for (const std::string algorithm : {"sha1", "sha256"}) {
    add("lineage plain boot.img " + algorithm);
    add("lineage larger.img wanted " + algorithm);
    EXPECT_EQ(said(0, "piggy repack boot.img -o new --kernel larger && cmp new wanted"), "");
  }
}

TEST_F(Android, KeepsAVendorsIdAndTableOfTrees) {
  make(0, "plain");
  add("qcdt plain boot.img");
  EXPECT_THAT(said(0, "piggy info boot.img"), HasSubstr("id is not the digest"));
  EXPECT_THAT(
      said(0, "piggy repack boot.img -o new --kernel larger && cmp -i 576 -n 32 new boot.img"),
      HasSubstr("stays as it was"));
  must("tail -c 2048 boot.img >table");
  EXPECT_TRUE(holds("new", "qcdt.bin", "table"));
  EXPECT_THAT(said(1, "piggy repack boot.img -o new --dtb new.dtb"), HasSubstr("are in a table"));
}

TEST_F(Android, BadHeadersGetAClearErrorAndTheirTextStaysText) {
  make(0, "boot.img", R"(--board $'\e[2J' --cmdline $'a\e]0;b\a')");
  EXPECT_THAT(info("boot.img") + info("--scan boot.img"),
              AllOf(HasSubstr("\\x1b[2J"), HasSubstr("a\\x1b]0;b\\x07"), Not(HasSubstr("\033"))));
  EXPECT_THAT(said(1, "head -c 5000 boot.img >cut; piggy unpack cut -o parts"),
              HasSubstr("the Android image's kernel needs"));
  patch("boot.img", 36, "\x01");
  EXPECT_THAT(said(1, "piggy repack boot.img -o new"), HasSubstr("a page size of 2,049"));
  patch("boot.img", 40, "\x05");
  EXPECT_THAT(said(1, "piggy info boot.img"), HasSubstr("has version 5"));
}

}  // namespace
}  // namespace piggy::test
