// No half-written file may be taken for a result. A limit on file size stands in for a full disk.
#include <csignal>

#include "cli/shell.h"

namespace piggy::test {
namespace {

class FullDisk : public Shell, public testing::WithParamInterface<std::string> {
 protected:
  FullDisk() {
    must("piggy embed Image -o piggy.o && piggy uimage Image -o uImage -a 0x8000 && mkdir into");
    write("into/out", "earlier");
  }
};

TEST_P(FullDisk, LeavesTheOldFileAndNoOther) {
  EXPECT_THAT(said(1, "trap '' XFSZ; ulimit -f 64; " + GetParam() + " into/out"),
              HasSubstr("into/out: cannot write: File too large"));
  // Now the limit's signal ends the process in the middle of the write.
  EXPECT_EQ(run("ulimit -c 0 -f 64; " + GetParam() + " into/out").status, 128 + SIGXFSZ);
  EXPECT_EQ(must("ls -A into; cat into/out"), "out\nearlier");
  // A descriptor stands in for the device, so that a fault here could not replace its node.
  EXPECT_THAT(said(1, "ln -s /proc/self/fd/3 full && " + GetParam() + " full 3>/dev/full"),
              HasSubstr("No space left on device"));
}

INSTANTIATE_TEST_SUITE_P(
    Command, FullDisk,
    testing::Values("piggy flat vmlinux -o", "piggy compress Image --codec lz4 -o",
                    "piggy zimage vmlinux --codec none -o", "piggy uimage Image -o",
                    "piggy embed Image -o", "piggy repack uImage -o",
                    "piggy fit --kernel Image --load 0x40008000 -o", "piggy-ld -e 0 piggy.o -o",
                    "piggy-objcopy -O srec vmlinux", "piggy-mkimage -A arm -C none -d Image"));

using BuildOnAFullDisk = Shell;

// The Image fits, and the zImage, which is not compressed, does not.
TEST_F(BuildOnAFullDisk, IsMadeGoodByTheNextRun) {
  must("piggy build vmlinux -o out --codec lz4 && piggy build vmlinux -o whole --codec none");
  EXPECT_THAT(said(1,
                   "trap '' XFSZ; ulimit -f $(($(stat -Lc %s Image) / 1024 + 1)); "
                   "rm out/Image; piggy build vmlinux -o out --codec none"),
              HasSubstr("out/zImage: cannot write"));
  EXPECT_THAT(must("piggy build vmlinux -o out --codec none --why"), HasSubstr("--codec"));
  must("cmp out/zImage whole/zImage && tail -c +65 out/uImage | cmp - out/zImage");
}

// The uImage, which is written last, is 64 bytes longer than the zImage, and only those do not fit.
TEST_F(BuildOnAFullDisk, LeavesEveryOldFileWhenOnlyTheLastFails) {
  must("piggy build vmlinux -o out --codec lz4 && piggy build vmlinux -o whole --codec none");
  const std::string before = must("ls -A out; cat out/.*.stamp out/* | cksum");
  EXPECT_THAT(said(1,
                   "trap '' XFSZ; prlimit --fsize=$(stat -c %s whole/zImage) "
                   "piggy build vmlinux -o out --codec none"),
              HasSubstr("out/uImage: cannot write"));
  EXPECT_EQ(must("ls -A out; cat out/.*.stamp out/* | cksum"), before);
}

}  // namespace
}  // namespace piggy::test
