// The stub's settings from a kernel's .config.
#include "cli/shell.h"

namespace piggy::test {
namespace {

using testing::AllOf;

class Kconfig : public Shell {
 protected:
  static constexpr const char* kMake = "piggy zimage vmlinux --codec none -o zImage ";

  // Whether the lines give the zImage that the options do.
  bool means(const std::string& lines, const std::string& options) const {
    write("config", "CONFIG_ARM=y\n" + lines);
    must(kMake + options + " && mv zImage expected && " + kMake + "--kconfig config");
    return read("zImage") == read("expected");
  }
};

TEST_F(Kconfig, GivesTheAppendedTreeTheAtagsAndTheAddress) {
  const std::string appended = "CONFIG_AUTO_ZRELADDR=y\nCONFIG_ARM_APPENDED_DTB=y\n";
  const std::string folded = appended + "CONFIG_ARM_ATAG_DTB_COMPAT=y\n";
  EXPECT_TRUE(means("CONFIG_AUTO_ZRELADDR=y\nCONFIG_PHYS_OFFSET=0x20000000\n", ""));
  EXPECT_FALSE(means(appended, ""));
  EXPECT_TRUE(means(appended, "--appended-dtb --atags-cmdline ignore"));
  EXPECT_TRUE(means(folded, "--appended-dtb"));
  EXPECT_TRUE(means(folded + "CONFIG_ARM_ATAG_DTB_COMPAT_CMDLINE_EXTEND=y\n",
                    "--appended-dtb --atags-cmdline extend"));
  EXPECT_TRUE(means(folded + "# CONFIG_ARM_APPENDED_DTB is not set\n", ""));
  EXPECT_TRUE(means("CONFIG_PHYS_OFFSET=0x20000000\n", "--zreladdr 0x20008000"));
  EXPECT_TRUE(means("CONFIG_PHYS_OFFSET=A0000000\n", "--zreladdr 0xa0008000"));
}

TEST_F(Kconfig, YieldsToAnOption) {
  write("config", "CONFIG_ARM=y\nCONFIG_ARM_APPENDED_DTB=y\nCONFIG_PHYS_OFFSET=0\n");
  const std::string options = "--atags-cmdline extend --zreladdr 0x40008000";
  must(kMake + options + " --appended-dtb && mv zImage expected");
  EXPECT_EQ(said(0, kMake + options + " --kconfig config"),
            "note: taken from config\n  --appended-dtb\n");
  EXPECT_EQ(read("zImage"), read("expected"));
}

TEST_F(Kconfig, IsReadHoweverItWasSaved) {
  must("cp " + kernel_path("small/.config") + " config && " + kMake +
       "--kconfig config && mv zImage expected");
  EXPECT_THAT(must("piggy info expected"), HasSubstr("takes an appended DTB, folds ATAGs"));
  for (const char* change :
       {"sed 's/$/\\r/'", "sed 's/^/ /; s/=/ = /; s/=.y$/=Y # \xc3\xa9/'", "gzip",
        "sed -n '1s/.*/\xef\xbb\xbf"
        "CONFIG_ARM=y/; /^CONFIG_ARM=/!p'"}) {
    must(std::string(change) + " <config >saved && " + kMake + "--kconfig saved");
    EXPECT_EQ(read("zImage"), read("expected")) << change;
  }
}

TEST_F(Kconfig, NamesWhatItCannotUse) {
  const std::string make = std::string(kMake) + "--kconfig config";
  write("config", "CONFIG_ARM_APPENDED_DTB=y\n");
  EXPECT_THAT(said(1, make), AllOf(HasSubstr("config: this is not"), HasSubstr("a defconfig")));
  write("config", "CONFIG_ARM64=y\n");
  EXPECT_THAT(said(1, make), HasSubstr("is for arm64, and the kernel is not"));
  write("config", "CONFIG_ARM=y\n");
  EXPECT_THAT(said(2, make), HasSubstr("add --zreladdr"));
  write("config", "CONFIG_ARM=y\nCONFIG_PHYS_OFFSET=0x100000000\n");
  EXPECT_THAT(said(1, make), HasSubstr("past a 32-bit stub's reach"));
  EXPECT_FALSE(has("zImage"));
}

TEST_F(Kconfig, OneBesideTheVmlinuxIsComparedWithTheImage) {
  write(".config", "CONFIG_ARM=y\nCONFIG_ARM_APPENDED_DTB=y\nCONFIG_PHYS_OFFSET=0\n");
  EXPECT_THAT(said(0, kMake),
              AllOf(HasSubstr("warning: .config asks for what this zImage lacks"),
                    HasSubstr("CONFIG_ARM_APPENDED_DTB"), HasSubstr("no CONFIG_AUTO_ZRELADDR"),
                    HasSubstr("add --kconfig .config")));
  const std::string fitted = std::string(kMake) + "--appended-dtb --zreladdr 0x8000";
  EXPECT_THAT(said(0, fitted), HasSubstr("ATAGs will change the appended tree"));
  EXPECT_EQ(said(0, fitted + " --atags-cmdline replace"), "");
  write(".config", "BR2_arm=y\n");
  EXPECT_EQ(said(0, kMake), "");
}

TEST_F(Kconfig, AChangeMakesBuildRunAgain) {
  const std::string build = "piggy build vmlinux -o out --codec none --kconfig config --why";
  write("config", "CONFIG_ARM=y\nCONFIG_AUTO_ZRELADDR=y\n");
  must(build + " && echo CONFIG_ARM_APPENDED_DTB=y >>config");
  EXPECT_THAT(must(build), HasSubstr("--kconfig"));
  EXPECT_THAT(must("piggy info out/zImage"), HasSubstr("takes an appended DTB"));
}

}  // namespace
}  // namespace piggy::test
