#include "stub/efi/arm32/command_line.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace piggy::stub::efi {
namespace {

using namespace std::string_view_literals;

Text line_of(std::u16string_view options) {
  return command_line_in(options.data(), 2 * options.size());
}

std::string utf8_of(Text text) {
  std::vector<uint8_t> bytes(kMostBytesALetter * (text.end - text.start) + 1);
  bytes.resize(to_utf8(text, bytes.data()));
  EXPECT_EQ(bytes.back(), 0);
  return {bytes.begin(), bytes.end() - 1};
}

std::vector<std::string> values_of(std::u16string_view options, const char* name) {
  std::vector<std::string> values;
  Text line = line_of(options);
  for (Text value; take_option(line, name, value);) values.push_back(utf8_of(value));
  return values;
}

TEST(EfiCommandLine, EndsWithTheOptionsANulOrTheirFirstLine) {
  for (const auto options : {u"a b"sv, u"a b\0c"sv, u"a b\nc"sv, u"a b\r\n"sv}) {
    EXPECT_EQ(utf8_of(line_of(options)), "a b");
  }
  EXPECT_EQ(utf8_of(command_line_in(u"abc", 5)), "ab");
  EXPECT_TRUE(command_line_in(nullptr, 8).empty());
}

TEST(EfiCommandLine, BecomesUtf8) {
  EXPECT_EQ(utf8_of(line_of(u"a\u00e9\u07ff\u0800\u20ac\U0001f437")),
            "a\u00e9\u07ff\u0800\u20ac\U0001f437");
  EXPECT_EQ(utf8_of(line_of(u"\xd83d-\xdc37\xd83d")), "\ufffd-\ufffd\ufffd");
}

TEST(EfiCommandLine, HasOptionsOnlyAtTheStartOfAWordForTheKernel) {
  EXPECT_EQ(
      values_of(u"initrd=a  rdinitrd=b x=\"c initrd=d\"\tinitrd=\"e f\" -- initrd=g", "initrd="),
      (std::vector<std::string>{"a", "\"e f\""}));
  EXPECT_TRUE(has_word(line_of(u"noinitrds noinitrd"), "noinitrd"));
  EXPECT_FALSE(has_word(line_of(u"noinitrds noinit"), "noinitrd"));
  EXPECT_TRUE(has_item(line_of(u"efi=runtime efi=debug,novamap"), "efi=", "novamap"));
  EXPECT_FALSE(has_item(line_of(u"efi=debug novamap"), "efi=", "novamap"));
}

}  // namespace
}  // namespace piggy::stub::efi
