#include "cli/shell.h"

namespace piggy::test {
namespace {

class BuildCommand : public Shell {
 protected:
  // Builds, and returns the reasons alone.
  std::string why(const std::string& more = "", const std::string& start = "piggy build vmlinux") {
    return must(start + " -o out --codec lz4 --load 0x40008000 --why " + more +
                " | sed -n 's/^  because //p'");
  }
};

TEST_F(BuildCommand, WritesWhatTheSingleCommandsWriteWithNothingOnThePath) {
  must(R"(set -e
    export SOURCE_DATE_EPOCH=1700000000
    PATH= "$BUILD/piggy" build vmlinux -o out --codec lz4 --load 0x40008000 --threads 1
    piggy zimage vmlinux -o zImage --codec lz4 --threads 3
    piggy uimage zImage -o uImage --load 0x40008000
    for file in Image zImage uImage; do cmp $file out/$file; done)");
}

TEST_F(BuildCommand, RedoesOnlyWhatChanged) {
  EXPECT_EQ(why(), "out/Image is missing\nout/zImage is missing\nout/uImage is missing\n");
  const std::string files = must("ls -Ai out");
  EXPECT_EQ(why("--threads 1 --codec LZ4 --load 1073774592"), "");
  EXPECT_EQ(must("ls -Ai out"), files);

  must("rm out/Image; echo >>out/zImage; echo >out/.uImage.stamp");
  EXPECT_EQ(why(),
            "out/Image is missing\nout/zImage was altered\n"
            "there is no record of how out/uImage was made\n");
  EXPECT_EQ(why("--load 0x8000"), "option --load changed from 0x40008000 to 0x8000\n");
  EXPECT_EQ(why("--load 0x8000 --no-check"), "option --no-check was added\nits input changed\n");
}

TEST_F(BuildCommand, SeesAnotherInputProgramOrOutput) {
  why();
  must("arm-linux-gnueabihf-objcopy -R .comment vmlinux other; cp $BUILD/piggy new; echo >>new");
  EXPECT_EQ(why("", "piggy build other"), "its input changed\n");
  EXPECT_EQ(why("--stub-elf stub", "piggy build other"), "stub is missing\n");
  EXPECT_EQ(must("head -c 4 stub"), "\177ELF");
  EXPECT_EQ(why("", "./new build other"),
            "piggy's version changed\npiggy's version changed\npiggy's version changed\n");
}

TEST_F(BuildCommand, LeavesTheFolderAsItWasWhenAnyStepFails) {
  why();
  const std::string before = must("sha256sum out/*");
  must("head -c 3000000 vmlinux >cut");
  EXPECT_THAT(said(1, "piggy build cut -o out"), HasSubstr("cut short"));
  EXPECT_THAT(said(2, "piggy build Image -o out"), HasSubstr("needs --text-offset"));
  EXPECT_THAT(said(1, "piggy build vmlinux -o out --codec none --load 0x880080000"),
              HasSubstr("FIT"));
  EXPECT_EQ(must("sha256sum out/*"), before);
}

TEST_F(BuildCommand, TakesTurnsWithAnotherRun) {
  must(R"(set -e
    piggy build vmlinux -o out --codec lz4 & one=$!
    piggy build vmlinux -o out --codec gzip
    wait $one
    tail -c +65 out/uImage | cmp - out/zImage)");
}

TEST_F(BuildCommand, WaitsForTheFolderAndRecoversFromAKill) {
  must(R"(set -e
    mkdir out; exec 9<out; flock 9
    piggy build vmlinux -o out --codec lzma 2>log 9<&- & run=$!
    until grep -q waiting log; do kill -0 $run; sleep 0.05; done
    flock -u 9; sleep 0.1; kill -9 $run; wait $run || true)");
  why();
  must("cmp Image out/Image && tail -c +65 out/uImage | cmp - out/zImage");
}

}  // namespace
}  // namespace piggy::test
