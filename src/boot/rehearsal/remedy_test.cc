#include "boot/rehearsal/remedy.h"

#include <gtest/gtest.h>

namespace piggy::boot {
namespace {

// A bare Image under a plain loader. At 0x40008000 it ends at 0x40308000, and its bss at
// 0x40348000.
class Remedy : public testing::Test {
 protected:
  // Each finding's first line, and its help.
  std::string advice(const Layout& layout, Address ram_size = 0x4000000) const {
    const std::vector<Scenario> scenarios =
        scenarios_of(image, {Loader::Kind::plain}, {Range::sized(0x40000000, ram_size)}, {});
    const Remedies remedies = find_remedies(image, scenarios, layout);
    std::string text;
    for (const Finding& finding : rehearse(image, scenarios, layout).findings) {
      text += finding.diagnostic.message + ": " +
              help_for(finding, image, scenarios, layout, remedies) + "\n";
    }
    return text;
  }

  const Subject image = {.file_size = 0x300000,
                         .release = "6.1.0",
                         .image_size = 0x300000,
                         .bss_size = 0x40000,
                         .text_offset = 0x8000};
};

TEST_F(Remedy, ATreeMayFollowTheBssAndOtherwiseGoesToTheNextMiB) {
  EXPECT_EQ(advice({.file = 0x40008000, .tree = Range::sized(0x40348000, 0x1000)}), "");
  EXPECT_EQ(advice({.file = 0x40008000, .tree = Range::sized(0x40347ff8, 0x1000)}),
            "the bss overwrites 8 bytes of the DTB: load the DTB at 0x40400000\n");
}

TEST_F(Remedy, TwoNewAddressesKeepClearOfEachOther) {
  EXPECT_EQ(advice({.file = 0x40008000,
                    .tree = Range::sized(0x40310000, 0x1000),
                    .initrd = Range::sized(0x40320000, 0x10000)}),
            "the bss overwrites 4 KiB of the DTB: load the DTB at 0x40400000\n"
            "the bss overwrites 64 KiB of the initrd: load the initrd at 0x40500000\n");
}

TEST_F(Remedy, OneAddressMendsAllFindingsOfAMisplacedKernel) {
  EXPECT_EQ(advice({.file = 0x40100000}),
            "the kernel is at 0x40100000, but must be 0x8000 past a multiple of 2 MiB: load the "
            "Image at 0x40008000\n"
            "the kernel is not within the RAM that it can use: load the Image at 0x40008000\n");
}

TEST_F(Remedy, SeesHexDigitsThatWereReadAsDecimal) {
  EXPECT_EQ(advice({.file = 40008000}),
            "the Image is outside RAM: 0x2627940 is 40008000 in decimal: was 0x40008000 meant? Or "
            "load the Image at 0x40008000\n");
}

TEST_F(Remedy, OffersNoAddressIfNoneBoots) {
  EXPECT_EQ(advice({.file = 0x40008000}, 0x200000),
            "the Image runs past the end of RAM: no address in this RAM will do; see that --ram is "
            "right, or make the files smaller\n");
}

}  // namespace
}  // namespace piggy::boot
