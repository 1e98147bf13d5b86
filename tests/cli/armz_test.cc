// Piggy's own codec, through each command that makes or opens a zImage.
#include "cli/shell.h"

namespace piggy::test {
namespace {

class ArmzCommands : public Shell {
 protected:
  ArmzCommands() { must("head -c 600001 Image >tiny"); }

  const std::string pack = "piggy zimage tiny --text-offset 0x8000 --bss-size 4K --cpu armv7 ";
};

TEST_F(ArmzCommands, IsTheDefaultOfZimageAndBuild) {
  EXPECT_THAT(must(pack + "-o zImage"), HasSubstr(" armz, "));
  must(pack + "-o named --codec ARMZ && cmp zImage named");
  must(
      "piggy build tiny -o out --text-offset 0x8000 --bss-size 4K --cpu armv7 && cmp zImage "
      "out/zImage");
  EXPECT_THAT(must("piggy info out/uImage"), HasSubstr("armz stream"));
  must("piggy unpack out/uImage -o parts && cmp parts/Image tiny");
  EXPECT_THAT(must("piggy info parts/kernel.armz"), HasSubstr("version 1, ARM code"));
}

TEST_F(ArmzCommands, SaysThatTheFilterOptionsChangeNothing) {
  EXPECT_THAT(said(0, pack + "-o zImage"), Not(HasSubstr("changes nothing")));
  for (const std::string option : {"--filter", "--no-filter"}) {
    EXPECT_THAT(said(0, pack + "-o other " + option),
                HasSubstr("so " + option + " changes nothing"));
    must("cmp zImage other");
  }
}

TEST_F(ArmzCommands, RepacksToItAndFromIt) {
  must(pack + "-o armz && " + pack + "-o xz --codec xz");
  must("piggy repack xz -o there --codec armz && cmp there armz");
  must("piggy repack armz -o back --codec xz && cmp back xz");
  must("head -c 500000 Image >other && piggy repack armz -o new --kernel other");
  EXPECT_THAT(must("piggy unpack new -o parts && cmp parts/Image other"), HasSubstr("armz stream"));
}

TEST_F(ArmzCommands, RepacksAStoredZImageOfVersion1) {
  must(R"(cp "$SOURCE"/tests/data/version-1.zImage old && piggy repack old -o new --codec armz)");
  must("piggy unpack old -o before && piggy unpack new -o after && cmp before/Image after/Image");
  EXPECT_TRUE(has("after/kernel.armz"));
}

TEST_F(ArmzCommands, IsRefusedWhereOnlyUBootWouldUnpackIt) {
  const std::string refusal = "U-Boot cannot unpack armz";
  EXPECT_THAT(said(2, "piggy uimage tiny -o out --load 0x40008000 --codec armz"),
              HasSubstr(refusal));
  EXPECT_THAT(said(2, "piggy fit --kernel tiny -o out --load 0x40008000 --codec armz"),
              HasSubstr(refusal));
  must(pack + "-o zImage && piggy unpack zImage -o parts");
  EXPECT_THAT(said(1, "piggy uimage parts/kernel.armz -o out --load 0x40008000"),
              HasSubstr(refusal));
  EXPECT_THAT(said(1, "piggy fit --kernel parts/kernel.armz -o out --load 0x40008000"),
              HasSubstr(refusal));
  EXPECT_FALSE(has("out"));
}

}  // namespace
}  // namespace piggy::test
