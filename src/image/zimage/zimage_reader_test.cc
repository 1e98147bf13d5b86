// The entry code of the kernel's own stub, assembled from Linux's source for each configuration.
#include "image/zimage/zimage_reader.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "base/file.h"
#include "support/kernels.h"
#include "support/scratch.h"

namespace piggy::image {
namespace {

// The options are the CONFIG_ names that are set, of those that the stub reads.
ZImageFacts read_stub(bool thumb, const std::vector<std::string>& options, uint32_t address = 0) {
  const test::Scratch scratch;
  std::string header =
      "#undef CONFIG_AUTO_ZRELADDR\n#undef CONFIG_ARM_APPENDED_DTB\n"
      "#undef CONFIG_ARM_ATAG_DTB_COMPAT\n";
  for (const std::string& option : options) header += fmt::format("#define CONFIG_{} 1\n", option);
  if (thumb) header += "#define CONFIG_THUMB2_KERNEL 1\n";
  scratch.write("options.h", header);
  scratch.write(
      "stub.ld",
      fmt::format("zreladdr = {:#x}; _magic_sig = 0x016f2818; _magic_start = 0;"
                  "SECTIONS {{ .text 0 : {{ *(.start) *(.text) _magic_table = .; LONG(0) }}"
                  "_magic_end = .; }}",
                  address));
  scratch.must(fmt::format(
      "L={} B={}; arm-linux-gnueabihf-gcc -c -nostdinc -D__KERNEL__ -D__ASSEMBLY__ -march=armv7-a "
      "-msoft-float -D__LINUX_ARM_ARCH__=7 -DTEXT_OFFSET=0x308000 -DMALLOC_SIZE=65536 {} "
      "-I$L/arch/arm/include{{,/uapi}} -I$B/arch/arm/include/generated{{,/uapi}} "
      "-I$L/include{{,/uapi}} -I$B/include -include $L/include/linux/kconfig.h -include options.h "
      "-include asm/unified.h $L/arch/arm/boot/compressed/head.S && "
      "arm-linux-gnueabihf-ld -T stub.ld --unresolved-symbols=ignore-all head.o -o stub && "
      "arm-linux-gnueabihf-objcopy -O binary -j .text stub",
      test::kernel_path("linux-source-6.1"), test::kernel_path("small"),
      thumb ? "-mthumb -Wa,-mthumb,-mimplicit-it=always" : "-marm"));
  return read_zimage(scratch.read("stub"));
}

class StockStub : public testing::TestWithParam<bool> {};

TEST_P(StockStub, ShowsThatItFindsRamAndItsTextOffset) {
  const ZImageFacts facts = read_stub(GetParam(), {"AUTO_ZRELADDR"});
  EXPECT_EQ(facts.finds_own_address, true);
  EXPECT_EQ(facts.text_offset, 0x308000U);
  EXPECT_EQ(facts.kernel_address, std::nullopt);
  EXPECT_FALSE(facts.reads_appended_dtb);
}

TEST_P(StockStub, ShowsAFixedAddressAndAnAppendedTree) {
  const ZImageFacts facts = read_stub(GetParam(), {"ARM_APPENDED_DTB"}, 0x60308000);
  EXPECT_EQ(facts.finds_own_address, false);
  EXPECT_EQ(facts.kernel_address, 0x60308000U);
  EXPECT_TRUE(facts.reads_appended_dtb);
  EXPECT_FALSE(facts.folds_atags);
}

TEST_P(StockStub, ShowsThatItFoldsAtags) {
  const ZImageFacts facts =
      read_stub(GetParam(), {"ARM_APPENDED_DTB", "ARM_ATAG_DTB_COMPAT"}, 0x308000);
  EXPECT_TRUE(facts.folds_atags);
  EXPECT_EQ(facts.text_offset, 0x308000U);
}

INSTANTIATE_TEST_SUITE_P(State, StockStub, testing::Bool(),
                         [](const auto& info) { return info.param ? "thumb" : "arm"; });

// Linux 4.19 ends the tag after the bss size, and says that it has two words.
TEST(ZImageTable, ReadsTheShortSizeTagThatMiscountsItself) {
  Bytes file = read_file(test::kernel_path("stock/small.gzip.zImage")).bytes().copy();
  const uint32_t table = ByteView(file).read<Le32>(0x38);
  const ZImageFacts whole = read_zimage(file);
  overwrite(file, table, bytes_of(Le32(2)));
  overwrite(file, table + 16, bytes_of(Le32(0)));
  const ZImageFacts facts = read_zimage(file);
  EXPECT_EQ(facts.bss_size, whole.bss_size.value());
  EXPECT_EQ(facts.heap_size, std::nullopt);
}

}  // namespace
}  // namespace piggy::image
