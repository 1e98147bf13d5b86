#include "cli/options.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "base/numbers.h"
#include "cli/zimage_options.h"
#include "job/stamp.h"
#include "support/scratch.h"

namespace piggy::cli {
namespace {

using job::given;
using job::parse_stamp;
using job::Stamp;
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
  const job::HeaderSettings settings = {.name = "a\noutput b"};
  const Stamp stamp{"1 a", "b", record_options(given(settings)), {"c"}};
  const std::string text = to_string(stamp);
  EXPECT_THAT(differences(parse_stamp(text).value_or(Stamp{}), stamp), ElementsAre());
  for (size_t size = 0; size < text.size(); ++size) EXPECT_FALSE(parse_stamp(text.substr(0, size)));
  EXPECT_FALSE(parse_stamp("piggy-stamp 2" + text.substr(13)));
}

TEST(Stamp, SeesAFileOptionByItsContent) {
  const test::Scratch scratch;
  scratch.must("echo 1 >a; echo 1 >b; echo 2 >c");
  const auto stamp_with = [&](const char* file) {
    const job::ZImageSettings settings = {.stub = {.dtb = job::InputFile(scratch.path(file))}};
    return Stamp{.options = record_options(given(settings))};
  };
  EXPECT_THAT(differences(stamp_with("a"), stamp_with("b")), ElementsAre());
  EXPECT_THAT(differences(stamp_with("a"), stamp_with("c")),
              ElementsAre("the file of option --dtb changed"));
}

void store_some_value(const Option& option) {
  std::vector<std::string> words = option.field.choices;
  words.insert(words.end(), {"1", "pl011:0x9000000", "12MB/s", "none:1ms", "0x1000,24MHz"});
  for (const std::string& word : words) {
    try {
      return option.field.store(checked_value(option, word));
    } catch (const UsageError&) {
      continue;
    }
  }
  FAIL() << "no word here suits " << option.name;
}

TEST(Stamp, RecordsEachOptionOfBuildsStepsUnderItsName) {
  job::BuildRequest request;
  for (const Option& option : step_options(request)) {
    request = {};
    store_some_value(option);
    // These say only which files to make.
    if (option.field.takes == Takes::output_file || request.wants_fit) continue;
    std::vector<std::string> names;
    for (const job::Given& step :
         {given(request.zimage), given(request.header), given(request.fit)}) {
      for (const job::Setting& setting : step) names.push_back(setting.option);
    }
    EXPECT_THAT(names, ElementsAre(option.name));
  }
}

}  // namespace
}  // namespace piggy::cli
