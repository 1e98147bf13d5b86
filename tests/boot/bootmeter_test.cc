// The other tests trust bootmeter, so it must pass the kernel's own zImage and fail a bad one.
#include <gmock/gmock.h>

#include "boot/board.h"

namespace piggy::test {
namespace {

using testing::HasSubstr;

constexpr const char* kStockLz4 = "kernels/stock/small.lz4.zImage";

TEST(Bootmeter, PassesTheKernelsOwnZImage) {
  EXPECT_TRUE(keeps_the_rules(BootFolder(), kStockLz4, "kernels/small.Image"));
}

TEST(Bootmeter, SeesOneWrongByteInTheKernel) {
  const BootFolder folder;
  Bytes image = folder.read("kernels/small.Image");
  image.back() ^= 1;
  folder.write("Image", image);
  EXPECT_THAT(keeps_the_rules(folder, kStockLz4, "Image").message(),
              HasSubstr(R"("broken": ["RAM holds exactly the Image"])"));
}

TEST(Bootmeter, SaysWhereACoreHalts) {
  const BootFolder folder;
  Bytes zimage = folder.read(kStockLz4);
  const Le32 branch_to_self = 0xeafffffe;
  overwrite(zimage, 8, bytes_of(branch_to_self));
  folder.write("zImage", zimage);
  EXPECT_THAT(keeps_the_rules(folder, "zImage", "kernels/small.Image").message(),
              HasSubstr("the core halted at 0x44000008"));
}

}  // namespace
}  // namespace piggy::test
