// piggy repack, and other people's images as the input of zimage and build.
#include "cli/vendor_files.h"

namespace piggy::test {
namespace {

using testing::AllOf;
using Repack = VendorFiles;
using ImageAsInput = VendorFiles;

TEST_F(Repack, GivesTheSameBytesWithNothingChanged) {
  must("cat zImage old.dtb >both");
  wrap("-d both", "uImage");
  must("truncate -s 2M uImage");
  make_fit("-E");
  for (const char* arguments :
       {"uImage", "fit", "old.dtb", "vmlinux", "uImage --kernel Image --dtb old.dtb --codec lz4",
        "uImage --kernel vmlinux", "fit --kernel tiny --dtb old.dtb --initrd piece --codec gzip"}) {
    EXPECT_THAT(must(fmt::format("set -- {}; piggy repack $@ -o new && cmp new $1", arguments)),
                HasSubstr("unchanged"));
  }
}

TEST_F(Repack, GrowsForALargerKernelOrRefusesAtTheLimit) {
  must("piggy zimage tiny -o small --text-offset 0x8000 --cpu armv7 --codec gzip");
  wrap("-d small", "uImage");
  must("piggy repack uImage -o new --kernel larger");
  EXPECT_TRUE(holds("new", "Image", "larger"));
  const size_t size = read("new").size();
  EXPECT_GT(size, read("uImage").size());
  must(fmt::format("piggy repack uImage -o fits --kernel larger --max-size {:#x} && cmp fits new",
                   size));
  EXPECT_THAT(said(1, fmt::format("piggy repack uImage -o over --kernel larger --max-size {:#x}",
                                  size - 1)),
              HasSubstr("1 more than --max-size allows"));
  EXPECT_FALSE(has("over"));
}

TEST_F(Repack, KeepsEveryFieldOfAUImage) {
  wrap("-T multi -d zImage:piece", "uImage");
  patch_header("uImage", 0, "b\"OKLI\"");
  patch_header("uImage", 40, "b\"after the name\"");
  must("piggy repack uImage -o new --codec gzip");
  must(
      "cmp -n 4 uImage new && cmp -i 8 -n 4 uImage new && cmp -i 16 -n 8 uImage new && cmp -i 28 "
      "-n 36 uImage new");
  EXPECT_THAT(info("new"), AllOf(HasSubstr("piggy's stub"), HasSubstr("gzip stream")));
  EXPECT_TRUE(holds("new", "initrd.bin", "piece"));
}

TEST_F(Repack, CarriesOverWhatTheKernelsOwnStubShows) {
  must("cat kernels/debian/armhf.vmlinuz old.dtb >both");
  EXPECT_THAT(said(0, "piggy repack both -o new --codec lz4"),
              AllOf(HasSubstr("--text-offset 0x208000"), HasSubstr("--cpu armv7"),
                    HasSubstr("--bss-size"), HasSubstr("could not tell")));
  EXPECT_THAT(info("new"), HasSubstr("UEFI entry"));
  EXPECT_EQ(must("piggy info new | grep -o 'offset.*bss.*bytes'"),
            must("piggy info both | grep -o 'offset.*bss.*bytes'"));
  EXPECT_TRUE(holds("new", "appended.dtb", "old.dtb"));
  // Another kernel has a bss and a text offset of its own.
  EXPECT_THAT(said(0, "piggy repack new -o newer --kernel tiny"),
              AllOf(HasSubstr("does not give its bss size"), HasSubstr("text offset is 0x8000")));
}

TEST_F(Repack, CarriesOverEveryOptionOfPiggysStub) {
  write("hook", "\x1e\xff\x2f\xe1");
  const std::string make =
      "piggy zimage tiny --text-offset 0x8000 --cpu armv6 --bss-size 12345 --zreladdr 0x20008000 "
      "--no-check "
      "--dtb quiet.dtb --atags-cmdline extend --initrd piece --hook hook --report pl011:0x9000000 ";
  must(make + "-o old --codec gzip; " + make + "-o expected --codec xz");
  must("piggy repack old -o new --codec xz && cmp new expected");
  must("piggy zimage old -o new --codec xz && cmp new expected");
}

TEST_F(Repack, AsksForWhatTheBootDependsOn) {
  must("cat zImage quiet.dtb >both");
  EXPECT_THAT(said(2, "piggy repack both -o new --codec gzip"), HasSubstr("give --atags-cmdline"));
  must("piggy repack both -o new --codec gzip --atags-cmdline extend");
  EXPECT_THAT(info("new"), HasSubstr("extends the command line"));

  // A stub whose code shows nothing, around a kernel that does not find RAM by itself.
  patch("zImage", 0x3c, std::string(2048, '\0'));
  must("cp tiny fixed");
  patch("fixed", 16, std::string(240, '\0'));
  EXPECT_THAT(said(2, "piggy repack zImage -o new --kernel fixed"), HasSubstr("give --zreladdr"));
  must("piggy repack zImage -o new --kernel fixed --zreladdr 0x20008000");
  EXPECT_THAT(said(0, "piggy repack zImage -o new --kernel tiny"),
              HasSubstr("whether it unpacks to a fixed"));
}

TEST_F(Repack, ChangesADeviceTreeAndKeepsAStubThatTakesIt) {
  must("cat zImage old.dtb >both; cat zImage new.dtb >expected");
  must("piggy repack both -o new --dtb new.dtb && cmp new expected");
  must("piggy repack zImage -o new --dtb new.dtb && cmp new expected");
  // Debian's stub for the Raspberry Pi does not look for one.
  must("piggy repack kernels/debian/rpi.vmlinuz -o new --dtb new.dtb --kernel tiny --codec lz4");
  EXPECT_THAT(info("new"), AllOf(HasSubstr("takes an appended DTB"), HasSubstr("tree \"new\"")));

  write("board.dts", "/dts-v1/; / { };");
  EXPECT_THAT(said(1, "piggy repack both -o new --dtb board.dts"),
              HasSubstr("the source of a device tree"));
  EXPECT_THAT(said(0, "cat zImage board.dts >wrong; piggy info wrong"),
              HasSubstr("the source of a device tree"));
}

// Trees 1 to 3 are for three boards, and 4 is a revision of the third.
class SeveralBoards : public VendorFiles {
 protected:
  SeveralBoards() {
    must(R"(
      tree() { echo "/dts-v1/; / { model = \"$2\"; compatible = \"$3\", \"t,soc\"; $4 };" | dtc -q -o $1.dtb; }
      for i in 1 2 3; do tree $i "Board $i" t,b$i; done
      tree 4 'Board 3 rev B' t,b3; tree mended 'Board 3' t,b3 'mended = "yes, and longer";'
      tree renamed 'The third' t,b3; tree stranger 'Board 9' t,b9
      echo '/dts-v1/; /plugin/; / { compatible = "t,b3"; }; &uart { a; };' | dtc -q -o overlay.dtb
      gzip -k tiny)");
  }

  // The files that the trees of `image` are equal to, in its order.
  std::string trees_of(const std::string& image) const {
    return must("rm -rf parts; for part in $(piggy unpack " + image +
                R"( -o parts | grep -o '^[^ ]*dtb'); do
                   for each in *.dtb; do cmp -s $part $each && echo -n "${each%.dtb} "; done; done; true)");
  }
};

TEST_F(SeveralBoards, EachKeepsItsTreeInEveryContainer) {
  const std::string mkimage = "mkimage -A arm -C none -a 8000 -e 8000 ";
  const std::string boards = " -b 1.dtb -b 2.dtb -b 3.dtb -b 4.dtb old";
  const std::vector<std::string> makers = {
      "cat zImage [1-4].dtb >old", "cat tiny.gz [1-4].dtb >old", "cat tiny [1-4].dtb >old",
      "cat [1-4].dtb >old",
      "cp tiny.gz old; for i in 1 2 3 4; do cat $i.dtb >>old; truncate -s %2048 old; done",
      "cat zImage [1-4].dtb >all; " + mkimage + "-d all old",
      mkimage + "-T multi -d zImage:piece:1.dtb:2.dtb:3.dtb:4.dtb old",
      mkimage + "-f auto -d zImage" + boards, mkimage + "-f auto -E -d zImage" + boards,
      // As u-boot.itb is: no kernel.
      mkimage + "-f auto -E -T firmware -O u-boot -d piece" + boards};
  for (const std::string& make : makers) {
    SCOPED_TRACE(make);
    must(make);
    EXPECT_EQ(said(0, "piggy repack old --dtb mended.dtb -o new"), "");
    EXPECT_EQ(trees_of("new"), "1 2 mended 4 ");
    must("piggy repack new --dtb 3.dtb -o back");
    EXPECT_EQ(trees_of("back"), "1 2 3 4 ");
  }
}

TEST_F(SeveralBoards, KeepTheirTreesBehindANewKernel) {
  must(
      "cat tiny [1-3].dtb >old; piggy repack old --kernel larger -o new; cat larger [1-3].dtb | "
      "cmp - new");
}

TEST_F(SeveralBoards, MakeRepackAskWhenItCannotTell) {
  must("cat zImage [1-4].dtb >old");
  EXPECT_EQ(said(2, "piggy repack old --dtb stranger.dtb -o new"),
            "error: old: none of its device trees is for \"Board 9\" (t,b9)\n"
            "  1: \"Board 1\" (t,b1)\n  2: \"Board 2\" (t,b2)\n  3: \"Board 3\" (t,b3)\n"
            "  4: \"Board 3 rev B\" (t,b3)\nhelp: choose one with --which-dtb and its number\n");
  EXPECT_THAT(
      said(2, "piggy repack old --dtb renamed.dtb -o new"),
      AllOf(HasSubstr("2 of its device trees"), HasSubstr("  4: "), Not(HasSubstr("  1: "))));
  EXPECT_THAT(said(2, "piggy repack old --dtb new.dtb -o new"), HasSubstr("--which-dtb"));
  EXPECT_THAT(said(2, "piggy repack old --dtb overlay.dtb -o new"), HasSubstr("is an overlay"));
  EXPECT_THAT(said(2, "piggy repack old --dtb 1.dtb --which-dtb 5 -o new"),
              HasSubstr("no device tree \"5\""));
  EXPECT_THAT(said(1, "cat 1.dtb 2.dtb >two; piggy repack old --dtb two -o new"),
              HasSubstr("one tree at a time"));
  EXPECT_FALSE(has("new"));
  EXPECT_THAT(said(0, "piggy repack old --dtb stranger.dtb --which-dtb 2 -o new"),
              HasSubstr("for \"Board 2\" (t,b2) gives way to one for \"Board 9\""));
  must("cat zImage 1.dtb stranger.dtb 3.dtb 4.dtb | cmp - new");
}

TEST_F(SeveralBoards, AreChosenInAFitByNameOrConfiguration) {
  must(
      "mkimage -f auto -A arm -C none -d zImage -b 1.dtb -b 3.dtb -b overlay.dtb old && "
      "fdtput -t s old /configurations/conf-2 fdt fdt-2 fdt-3");
  EXPECT_THAT(said(2, "piggy repack old --dtb stranger.dtb -o new"),
              HasSubstr("2: \"Board 3\" (t,b3), the image \"fdt-2\""));
  for (const auto& [options, trees] : std::vector<std::pair<std::string, std::string>>{
           {"--dtb renamed.dtb", "1 renamed overlay "},
           {"--dtb stranger.dtb --config conf-2", "1 stranger overlay "},
           {"--dtb stranger.dtb --which-dtb fdt-1", "stranger 3 overlay "}}) {
    must("piggy repack old -o new " + options);
    EXPECT_EQ(trees_of("new"), trees) << options;
  }
}

TEST_F(Repack, ChangesWhatAFileWithoutAKernelHas) {
  wrap("-T ramdisk -d piece", "uInitrd");
  must("piggy repack uInitrd --initrd larger -o new && tail -c +65 new | cmp - larger");
  EXPECT_THAT(said(1, "piggy repack uInitrd --dtb new.dtb -o new"),
              HasSubstr("holds no device tree"));
  must("mkimage -f auto -E -A arm -T firmware -O u-boot -C none -d piece -b old.dtb u-boot.itb");
  must(
      "piggy repack u-boot.itb --dtb new.dtb -o new && dumpimage -T flat_dt -p 0 -o u-boot new && "
      "dumpimage -T flat_dt -p 1 -o tree new && cmp u-boot piece && cmp tree new.dtb");
  EXPECT_THAT(said(1, "piggy repack u-boot.itb --dtb new.dtb --kernel tiny -o new"),
              HasSubstr("holds no Image"));
}

TEST_F(Repack, LeavesAFitsTreesAtMultiplesOfEight) {
  for (const std::string options : {"", "-E", "-E -p 0x1004"}) {
    must("mkimage -f auto -A arm -C none -d tiny -b old.dtb -b new.dtb " + options +
         " fit; cp tiny grown");
    for (int round = 0; round < 2; ++round) {
      must("printf more >>grown; piggy repack fit --kernel grown -o out");
      for (const char* tree : {"old.dtb", "new.dtb"}) {
        EXPECT_EQ(ByteView(read("out")).find(ByteView(read(tree)).text()).value_or(1) % 8, 0U)
            << options;
      }
      EXPECT_TRUE(holds("out", "Image", "grown"));
    }
  }
}

// What flash-kernel writes for the machine number 2139, and then three instructions that turn
// Kirkwood's L2 cache off.
TEST_F(Repack, KeepsCodeBeforeAZImage) {
  for (const std::string prefix :
       {R"(\x08\x1c\xa0\xe3\x5b\x10\x81\xe3)",
        R"(\x08\x1c\xa0\xe3\x5b\x10\x81\xe3\x11\x3f\x3f\xee\x01\x35\xc3\xe3\x11\x3f\x2f\xee)"}) {
    must("printf '" + prefix + "' >prefix; cat prefix zImage old.dtb >bare");
    wrap("-d bare", "uImage");
    wrap("-f auto -d bare", "fit");
    for (const std::string file : {"bare", "uImage", "fit"}) {
      SCOPED_TRACE(file + prefix);
      EXPECT_THAT(info(file), HasSubstr("sets the machine number 2139"));
      EXPECT_TRUE(holds(file, "Image", "Image"));
      must("cmp parts/zImage zImage && cmp parts/prefix.bin prefix");
      must("piggy repack " + file + " -o new --kernel tiny --dtb new.dtb");
      EXPECT_TRUE(holds("new", "Image", "tiny"));
      must("cmp parts/prefix.bin prefix && cmp parts/appended.dtb new.dtb");
    }
  }
}

TEST_F(Repack, PutsNoStubAroundAZImageThatItCannotChangeOrRead) {
  must("{ printf KRNLsize; cat zImage; } >headed");
  wrap("-d headed", "uImage");
  EXPECT_TRUE(holds("uImage", "Image", "Image"));
  EXPECT_THAT(said(1, "piggy repack uImage -o new --kernel tiny"), HasSubstr("may hold its size"));
  EXPECT_THAT(said(1, "piggy info headed"), HasSubstr("a zImage starts at offset 0x8"));

  // Without its magic number, and with the banner in plain sight, as lz4 may leave it.
  must("echo 'Linux version 9.8.7 (test)' >>zImage");
  patch("zImage", 0x24, "none");
  wrap("-d zImage", "uImage");
  for (const std::string options :
       {"--codec gzip", "--new-stub --cpu armv7 --text-offset 0x8000", "--dtb new.dtb"}) {
    EXPECT_THAT(said(1, "piggy repack uImage -o new " + options),
                HasSubstr("it may unpack itself"));
  }
  EXPECT_FALSE(has("new"));
}

TEST_F(Repack, KeepsAStreamThatUBootUnpacksInItsCodec) {
  for (const std::string codec : {"gzip", "bzip2", "lzma", "lz4"}) {
    must(codec + " <tiny >packed");
    wrap("-d packed -C " + codec, "uImage");
    must("piggy repack uImage -o new --kernel larger");
    must(fmt::format(
        "mkimage -l new | grep '({0} compressed)' && tail -c +65 new | {0} -d | cmp - larger",
        codec));
  }
  must(
      "piggy repack uImage -o new --codec gzip --for u-boot && tail -c +65 new | gzip -d | cmp - "
      "tiny");
  EXPECT_THAT(must("mkimage -l new"), HasSubstr("(gzip compressed)"));
  must("piggy repack uImage -o new --codec xz --cpu armv7");
  EXPECT_THAT(info("new"), AllOf(HasSubstr("compression none"), HasSubstr("piggy's stub")));
  must(
      "gzip <tiny >Image.gz; piggy repack Image.gz -o new --codec zstd && zstd -d <new | cmp - "
      "tiny");
}

TEST_F(Repack, ReplacesTheImagesOfAFitWhereverItsDataIs) {
  for (const char* options : {"", "-E", "-E -p 0x2000", "-E -B 0x1000"}) {
    make_fit(options);
    must("piggy repack fit -o new --kernel larger --dtb new.dtb --initrd tiny");
    EXPECT_EQ(must("piggy info new | grep -c 'hash.* ok$'"), "22\n") << options;
    EXPECT_EQ(must("fdtget new / vendor,field / timestamp"),
              must("fdtget fit / vendor,field / timestamp"));
    must("for i in 0 1 2 3; do dumpimage -T flat_dt -p $i -o part$i new; done");
    must(
        "gzip -d <part0 | cmp - larger && cmp part1 zImage && cmp part2 new.dtb && cmp part3 tiny");
  }
  EXPECT_EQ(must("echo $(($(fdtget new /images/root data-offset) % 0x1000))"), "0\n");
  EXPECT_THAT(said(2, "piggy repack fit -o new --config other --codec lz4"),
              HasSubstr("  spare\n  usual"));
}

// The kernel comes first, so each of its sizes moves the tree.
TEST_F(Repack, AlignsAFitsDeviceTreeThatItReplacesOrMoves) {
  for (const char* options : {"", "-E", "-E -p 0x2004"}) {
    make_fit(options);
    for (const std::string dtb : {"old.dtb", "old.dtb", "new.dtb", "new.dtb"}) {
      must(
          "head -c 4 piece >>larger; piggy repack fit -o new --codec none --for u-boot --kernel "
          "larger --dtb " +
          dtb);
      const Bytes fit = read("new");
      EXPECT_EQ(ByteView(fit).find(ByteView(read(dtb)).text()).value_or(1) % 8, 0U) << options;
    }
  }
}

TEST_F(Repack, SaysWhichSignaturesAreLost) {
  must("mkdir keys; openssl genrsa -out keys/dev.key 2048");
  make_fit(
      "-k keys",
      R"(signature { algo = "sha256,rsa2048"; key-name-hint = "dev"; sign-images = "kernel"; };)");
  EXPECT_THAT(
      said(0, "piggy repack fit -o new --kernel larger"),
      AllOf(HasSubstr("signatures are lost"), HasSubstr("\"usual\""), Not(HasSubstr("\"spare\""))));
  EXPECT_EQ(must("piggy info new | grep -o 'not checked\\|not yet signed'"),
            "not checked\nnot yet signed\n");
  must("mkimage -F -k keys new");
  EXPECT_THAT(info("new"), Not(HasSubstr("not yet signed")));

  must("lz4 -1 <kernels/debian/arm64.vmlinuz >packed");
  make_zboot("packed");
  EXPECT_THAT(said(0, "piggy repack zboot -o new --codec none"),
              AllOf(HasSubstr("signature is lost"), HasSubstr("sbsign")));
  EXPECT_THAT(must("piggy info new | head -3"), HasSubstr("UEFI entry"));
  EXPECT_THAT(said(1, "piggy repack zboot -o new --kernel tiny"),
              HasSubstr("the old one is for arm64"));
}

TEST_F(Repack, LeavesAFileSystemAfterTheImageWhereItIsLookedFor) {
  wrap("-d tiny", "dump");
  must("truncate -s 128K dump; echo hsqs >>dump");
  EXPECT_THAT(said(0, "piggy repack dump -o new --codec gzip --for u-boot"),
              HasSubstr("stay at offset 0x20000"));
  EXPECT_EQ(must("tail -c +$((0x20001)) new"), "hsqs\n");
  EXPECT_THAT(said(0, "piggy repack dump -o new --kernel larger"),
              HasSubstr("from offset 0x20000 to 0x60000"));
  EXPECT_EQ(must("tail -c +$((0x60001)) new"), "hsqs\n");
}

TEST_F(ImageAsInput, GivesTheZImageThatTheVmlinuxWould) {
  must(
      "piggy zimage vmlinux -o expected --codec lz4 --appended-dtb; gzip -1 <vmlinux >vmlinux.gz; "
      "gzip -1 <Image >Image.gz");
  wrap("-d zImage", "uImage");
  wrap("-d Image.gz -C gzip", "packed");
  make_fit("");
  const std::string bss = must("piggy info zImage | grep -oP 'bss \\K[0-9,]+' | tr -d ',\\n'");
  for (const std::string& input : std::vector<std::string>{
           "zImage", "uImage", "fit --config spare", "vmlinux.gz --appended-dtb",
           "packed --appended-dtb --bss-size " + bss,
           "Image.gz --appended-dtb --text-offset 0x8000 --bss-size " + bss}) {
    must("piggy zimage " + input + " -o new --codec lz4 && cmp new expected");
  }
  wrap("-T ramdisk -d piece", "ramdisk");
  EXPECT_THAT(said(1, "piggy zimage ramdisk -o new"), HasSubstr("this uImage holds no kernel"));
}

TEST_F(ImageAsInput, KeepsTheAddressThatUBootPutTheImageAt) {
  wrap("-d tiny -a 0x42008000 -e 0x42008000", "uImage");
  EXPECT_THAT(must("piggy build uImage -o out --codec lz4 --cpu armv7"),
              HasSubstr("loads at 0x42008000"));
  EXPECT_THAT(info("out/zImage"), HasSubstr("unpacks to 0x42008000"));
}

TEST_F(ImageAsInput, BuildsAgainWhenOnlyTheAppendedTreeDiffers) {
  must("cat zImage old.dtb >both; piggy build both -o out --codec lz4");
  must("cat zImage new.dtb >both; piggy build both -o out --codec lz4");
  EXPECT_TRUE(holds("out/uImage", "appended.dtb", "new.dtb"));
}

}  // namespace
}  // namespace piggy::test
