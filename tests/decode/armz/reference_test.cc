// The decoder that was written from docs/armz.md reads what the encoder writes.
#include <gmock/gmock.h>

#include "base/file.h"
#include "compress/compress.h"
#include "decode/samples.h"
#include "support/kernels.h"
#include "support/scratch.h"

namespace piggy::test {
namespace {

using abi::Filter;

// Returns the kinds of block in the stream.
std::string expect_page_decodes(const Bytes& data, Filter content) {
  const Scratch scratch;
  scratch.write("stream", compress::compress(data, {.codec = abi::Codec::armz,
                                                    .dialect = compress::Dialect::stub,
                                                    .content = content}));
  std::string kinds = scratch.must(R"("$SOURCE/tests/decode/armz/reference.py" stream)");
  EXPECT_TRUE(scratch.has("stream.out") && scratch.read("stream.out") == data) << kinds;
  return kinds;
}

TEST(ArmzPage, DescribesArmCode) {
  const std::string kinds = expect_page_decodes(code_of(Filter::arm, 300'000, 1), Filter::arm);
  EXPECT_TRUE(kinds.starts_with("ARM")) << kinds;
}

TEST(ArmzPage, DescribesThumbCode) {
  const std::string kinds = expect_page_decodes(code_of(Filter::thumb, 200'000, 1), Filter::thumb);
  EXPECT_TRUE(kinds.starts_with("Thumb")) << kinds;
}

TEST(ArmzPage, DescribesArm64Code) {
  const std::string kinds = expect_page_decodes(code_of(Filter::arm64, 300'000, 1), Filter::arm64);
  EXPECT_TRUE(kinds.starts_with("arm64")) << kinds;
}

TEST(ArmzPage, DescribesData) {
  const FileContent image = read_file(kernel_path("small.Image"));
  Bytes data = image.bytes().from(image.bytes().size() - 300'000).copy();
  append(data, Bytes(70'000));
  append(data, incompressible(70'000, 1));
  append(data, mixed(30'001, 2));
  EXPECT_EQ(expect_page_decodes(data, Filter::none), "bytes records stored zeros\n");
}

// The decoder's tests count on this.
TEST(ArmzPage, SmallKernelsUseEachLoop) {
  const auto kinds_of = [](Filter content) {
    return expect_page_decodes(small_kernel(content, 9000, 1), content);
  };
  EXPECT_THAT(kinds_of(Filter::arm), testing::StartsWith("ARM bytes records"));
  EXPECT_THAT(kinds_of(Filter::thumb), testing::StartsWith("Thumb bytes records"));
  EXPECT_THAT(kinds_of(Filter::arm64), testing::StartsWith("arm64 bytes records"));
}

}  // namespace
}  // namespace piggy::test
