#include "cli/options.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "cli/stamp.h"
#include "support/scratch.h"

namespace piggy::cli {
namespace {

using testing::ElementsAre;

TEST(Options, ReadAddressesInHexOrPlainDecimal) {
  EXPECT_EQ(parse_address("0X4000ABcd"), 0x4000abcdU);
  EXPECT_EQ(parse_address("0x880080000"), 0x880080000U);
  EXPECT_EQ(parse_address("1073774592"), 0x40008000U);
  EXPECT_EQ(parse_address("32768"), 0x8000U);
  EXPECT_EQ(parse_address("0"), 0U);
  for (const char* text : {"80008000", "00100000", "8000", "208000", "c0008000", "40008040"}) {
    EXPECT_THAT(test::error_of([&] { parse_address(text); }), testing::HasSubstr("ambiguous"));
  }
  for (const char* text : {"", "0x", "-1", "0x-1", "0x1g", "0x10000000000000000", "1.5"}) {
    EXPECT_THROW(parse_address(text), UsageError) << text;
  }
}

TEST(Options, ReadSizesWithUnits) {
  EXPECT_EQ(parse_size("8000"), 8000U);
  EXPECT_EQ(parse_size("0x1b"), 27U);
  EXPECT_EQ(parse_size("512k"), 512U << 10);
  EXPECT_EQ(parse_size("8MiB"), 8U << 20);
  EXPECT_EQ(parse_size("0x10M"), 16U << 20);
  for (const char* text : {"M", "0100", "1.5M", "1KM", "99999999999999G"}) {
    EXPECT_THROW(parse_size(text), UsageError) << text;
  }
}

TEST(Stamp, SurvivesAnyTextAndIsRefusedWhenCut) {
  const Option name{.name = "--name", .takes = Takes::text};
  Arguments arguments;
  arguments.add(name, "a\noutput b");
  const Stamp stamp{"1 a", "b", record_options({name}, arguments), {"c"}};
  const std::string text = to_string(stamp);
  EXPECT_THAT(differences(parse_stamp(text).value_or(Stamp{}), stamp), ElementsAre());
  for (size_t size = 0; size < text.size(); ++size) EXPECT_FALSE(parse_stamp(text.substr(0, size)));
  EXPECT_FALSE(parse_stamp("piggy-stamp 2" + text.substr(13)));
}

TEST(Stamp, SeesAFileOptionByItsContent) {
  const test::Scratch scratch;
  scratch.must("echo 1 >a; echo 1 >b; echo 2 >c");
  const auto stamp_with = [&](const char* file) {
    const Option dtb{.name = "--dtb", .takes = Takes::input_file};
    Arguments arguments;
    arguments.add(dtb, scratch.path(file));
    return Stamp{.options = record_options({dtb}, arguments)};
  };
  EXPECT_THAT(differences(stamp_with("a"), stamp_with("b")), ElementsAre());
  EXPECT_THAT(differences(stamp_with("a"), stamp_with("c")),
              ElementsAre("the file of option --dtb changed"));
}

}  // namespace
}  // namespace piggy::cli
