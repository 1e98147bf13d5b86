// piggy info and piggy unpack.
#include "cli/vendor_files.h"

namespace piggy::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using Info = VendorFiles;
using Unpack = VendorFiles;

TEST_F(Info, ShowsTheNestWithOffsetsAddressesChecksumsAndTheRelease) {
  must("cat kernels/debian/armel.vmlinuz old.dtb >both");
  wrap("-d both", "uImage");
  must("head -c 5000 /dev/zero | tr '\\0' '\\377' >>uImage");
  const size_t size = read("kernels/debian/armel.vmlinuz").size();
  EXPECT_THAT(
      info("uImage"),
      AllOf(HasSubstr("uImage \"vendor\""), HasSubstr("loads at 0x40008000"),
            ContainsRegex("data: crc32 [0-9a-f]{8} ok"),
            ContainsRegex("0x40 +[0-9,]+  ├─ zImage with the kernel's own stub"),
            HasSubstr("CRC32, arm filter, 32 MiB dictionary"),
            HasSubstr("└─ ARM Image, Linux " + release_of("debian/armel.Image")),
            ContainsRegex(fmt::format("{:#x} .*└─ appended device tree \"old\"", 64 + size)),
            HasSubstr("5,000  └─ padding")));
  EXPECT_EQ(must("piggy info uImage --json | python3 -c 'import json, sys; t = "
                 "json.load(sys.stdin)[\"tree\"]\n"
                 "while True: print(t[\"kind\"], t[\"in_file\"], end=\" \"); t = t[\"parts\"][0] "
                 "if t[\"parts\"] else exit()'"),
            "uimage True zimage True stream True image False ");
}

TEST_F(Info, KnowsEachKindByItsContent) {
  must("gzip -1 <kernels/debian/arm64.vmlinuz >arm64.gz; echo 'echo hello' >boot.cmd");
  make_zboot("arm64.gz");
  wrap("-T script -d boot.cmd", "script");
  wrap("-d tiny", "netgear");
  patch_header("netgear", 0, "b\"NGE \"");
  EXPECT_THAT(info("vmlinux"),
              HasSubstr("ELF program for arm, Linux " + release_of("small.Image")));
  EXPECT_THAT(info("Image"), HasSubstr("ARM Image, Linux " + release_of("small.Image")));
  EXPECT_THAT(info("old.dtb"), HasSubstr("device tree \"old\""));
  EXPECT_THAT(info("script"), HasSubstr("starts with echo hello"));
  EXPECT_THAT(info("netgear"), AllOf(HasSubstr("magic 0x4e474520"), HasSubstr("Linux 9.8.7")));
  EXPECT_THAT(info("zboot"),
              AllOf(HasSubstr("EFI zboot"),
                    HasSubstr("arm64 Image, Linux " + release_of("debian/arm64.vmlinuz")),
                    HasSubstr("signed for Secure Boot")));
  EXPECT_TRUE(holds("zboot", "Image", "kernels/debian/arm64.vmlinuz"));
}

TEST_F(Info, FindsASecureBootSignatureBehindAnAppendedTree) {
  must(R"(openssl req -batch -new -x509 -newkey rsa:2048 -nodes -keyout db.key -out db.crt
          cp kernels/debian/armhf.vmlinuz stock
          piggy zimage stock -o piggys --codec none)");
  for (const std::string zimage : {"stock", "piggys"}) {
    must(
        fmt::format("cat {0} old.dtb >both; cat {0} new.dtb >wanted; "
                    "sbsign --key db.key --cert db.crt --output signed both",
                    zimage));
    EXPECT_THAT(info("signed"),
                AllOf(HasSubstr("signed for Secure Boot"),
                      HasSubstr("├─ appended device tree \"old\""), HasSubstr("└─ signature")));
    must("piggy repack signed -o same && cmp same signed");
    EXPECT_THAT(said(0, "piggy repack signed -o new --dtb new.dtb"),
                AllOf(HasSubstr("that signature is lost"), HasSubstr("again with sbsign")));
    // sbsign leaves its checksum in the header, which no firmware reads.
    EXPECT_LE(std::stoi(must("test $(wc -c <new) = $(wc -c <wanted) && "
                             "{ cmp -l new wanted || true; } | wc -l")),
              4);
  }
}

TEST_F(Info, ShowsTheFirstBytesOfAnUnknownFile) {
  write("odd", "ANDROIDS\033[2J");
  EXPECT_THAT(said(1, "piggy info odd"), HasSubstr("0000  41 4e 44 52 4f 49 44 53 1b 5b 32 4a "));
  EXPECT_THAT(said(1, ": >empty; piggy info empty"), HasSubstr("the file is empty"));
  said(1, "head -c 4096 /dev/zero >zeros; piggy info zeros");
}

TEST_F(Info, VerifiesEveryHashOfAFitWhereverItsDataIs) {
  for (const char* options : {"", "-E", "-E -B 0x1000", "-E -p 0x2000"}) {
    make_fit(options);
    EXPECT_EQ(must("piggy info fit | grep -c 'hash.* ok$'"), "22\n") << options;
    EXPECT_TRUE(holds("fit", "Image", "tiny")) << options;
    EXPECT_TRUE(holds("fit --config spare", "Image", "Image")) << options;
  }
  patch("fit", read("fit").size() - 100, "!");
  EXPECT_EQ(run("piggy info fit | grep -c WRONG").out, "7\n");
  EXPECT_THAT(said(1, "piggy info fit"),
              HasSubstr("the FIT's image \"root\" fails its sha512 checksum"));
}

TEST_F(Info, ReadsOldVersionsOfADeviceTreeAndRefusesAFalseOne) {
  write("board.dts",
        R"(/dts-v1/; / { model = "a long name"; chosen@0 { bootargs = "quiet splash"; }; };)");
  for (const std::string version : {"2", "3", "16", "17"}) {
    must("dtc -q -o board.dtb board.dts -V " + version);
    EXPECT_THAT(must("piggy info board.dtb --json"),
                testing::AllOf(HasSubstr("a long name"), HasSubstr("quiet splash")))
        << version;
  }
  patch("board.dtb", 20, std::string("\0\0\0\3\0\0\0\1", 8));
  EXPECT_THAT(said(1, "piggy info board.dtb"), HasSubstr("FDT_ERR_BADSTRUCTURE"));
}

TEST_F(Info, WarnsOfNodeNamesThatSigningRefuses) {
  make_fit("");
  must("sed -i 's/hash {/hash@1 {/' fit.its; mkimage -f fit.its fit");
  EXPECT_THAT(said(0, "piggy info fit"), HasSubstr("write \"hash-1\""));
}

TEST_F(Info, ShowsTheTreeOfADamagedFileAndFails) {
  wrap("-d kernels/stock/small.xz.zImage", "uImage");
  patch("uImage", 500000, "damage");
  const Outcome outcome = run("piggy info uImage");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out,
              AllOf(ContainsRegex("header: crc32 .* ok"), ContainsRegex("data: crc32 .* WRONG"),
                    HasSubstr("DAMAGED: the xz stream is corrupt")));
  said(1, "piggy unpack uImage -o parts");
  EXPECT_FALSE(has("parts"));
}

TEST_F(Info, RefusesABombOfTheStatedSize) {
  EXPECT_THAT(said(1,
                   "head -c 1M /dev/zero | zstd >one; for i in {0..1024}; do cat one; done >bomb; "
                   "piggy info bomb"),
              HasSubstr("unpacks to more than the limit of 1 GiB"));
}

TEST_F(Unpack, GivesTheExactImageOfEveryReferenceKernel) {
  for (const std::string name : {"armhf", "armel", "rpi"}) {
    EXPECT_TRUE(
        holds("kernels/debian/" + name + ".vmlinuz", "Image", "kernels/debian/" + name + ".Image"));
  }
  EXPECT_TRUE(holds("kernels/debian/arm64.vmlinuz", "Image", "kernels/debian/arm64.vmlinuz"));
  EXPECT_TRUE(holds("vmlinux", "Image", "Image"));
  for (const std::string codec : {"gzip", "lzo", "lzma", "xz", "lz4"}) {
    EXPECT_TRUE(
        holds("kernels/stock/armhf." + codec + ".zImage", "Image", "kernels/debian/armhf.Image"));
    // An old kernel's zImage has no table.
    must("cat kernels/stock/small." + codec + ".zImage >old");
    patch("old", 0x30, std::string(12, '\0'));
    EXPECT_TRUE(holds("old", "Image", "Image")) << codec;
  }
}

TEST_F(Unpack, UndoesWhatPiggysStubWould) {
  must("{ head -c 56 piece; printf 'ARM\\x64'; tail -c 90000 Image; } >arm64");
  patch("arm64", 8, std::string(24, '\0'));
  for (const std::string codec : {"gzip", "lzo", "lzma", "xz", "lz4", "zstd", "armz", "none"}) {
    must(
        "piggy zimage tiny -o z --text-offset 0x8000 --cpu armv7 --filter --initrd piece --codec " +
        codec);
    EXPECT_TRUE(holds("z", "Image", "tiny")) << codec;
    EXPECT_TRUE(holds("z", "initrd.bin", "piece")) << codec;
    must("piggy zimage arm64 -o z --filter --codec " + codec);
    EXPECT_TRUE(holds("z", "Image", "arm64")) << codec;
  }
}

TEST_F(Unpack, WritesEveryPart) {
  must("gzip -k piece; cat zImage old.dtb >both");
  wrap("-T multi -d both:piece.gz:new.dtb", "uImage");
  must("truncate -s 2M uImage; echo 'a file system' >>uImage");
  EXPECT_EQ(must("piggy unpack uImage -o parts >&2; cd parts; LC_ALL=C ls | xargs"),
            "Image appended.dtb board.dtb initrd.bin initrd.gz kernel.lz4 trailer.bin zImage\n");
  must("cmp parts/zImage zImage && cmp parts/board.dtb new.dtb && cmp parts/initrd.gz piece.gz");
  EXPECT_EQ(must("cat parts/trailer.bin"), "a file system\n");
}

TEST_F(Unpack, KeepsNamesFromTheImageHarmless) {
  make_fit("");
  const Bytes fit = read("fit");
  patch("fit", ByteView(fit).find("rescue").value(), "../\033[m");
  EXPECT_THAT(info("fit"), AllOf(HasSubstr("\"../\\x1b[m\""), Not(HasSubstr("\033"))));
  EXPECT_THAT(must("piggy unpack fit -o parts"), HasSubstr("parts/_.___m.zImage"));

  must("echo precious >other; ln -sf ../other parts/Image");
  EXPECT_THAT(said(1, "piggy unpack fit -o parts"), HasSubstr("not a plain file"));
  EXPECT_THAT(said(2, "mkdir here; cp zImage here/Image; piggy unpack here/Image -o here"),
              HasSubstr("both the input and an output"));
}

}  // namespace
}  // namespace piggy::test
