#include "image/uimage/uimage.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "support/scratch.h"

namespace piggy::image::uimage {
namespace {

const Header kMulti{.type = Type::multi, .load = 0x8000, .entry = 0x8004, .time = 7, .name = "two"};

TEST(UImage, ParsesWhatMkimageMadeWithPaddingAfterIt) {
  const test::Scratch scratch;
  scratch.must(
      "printf abcde >a; printf xy >b; SOURCE_DATE_EPOCH=7 mkimage -A arm -T multi -C none "
      "-a 8000 -e 8004 -n two -d a:b u && truncate -s 4096 u");
  const Bytes bytes = scratch.read("u");
  const Parsed parsed = parse(bytes);
  EXPECT_EQ(parsed.header, kMulti);
  EXPECT_THAT(parsed.parts, testing::ElementsAre(ByteView("abcde"), ByteView("xy")));
  EXPECT_EQ(make(parsed.header, parsed.parts), ByteView(bytes).slice(0, parsed.size).copy());
}

TEST(UImage, RefusesEveryCutAndEveryChangedByte) {
  const Bytes bytes = make(kMulti, {ByteView("abcde"), ByteView("xy")});
  for (size_t index = 0; index < bytes.size(); ++index) {
    EXPECT_THROW(parse(ByteView(bytes.data(), index)), Error) << index;
    Bytes changed = bytes;
    changed[index] ^= 1;
    EXPECT_THROW(parse(changed), Error) << index;
  }
}

TEST(UImage, KeepsAVendorsMagicNumber) {
  EXPECT_EQ(parse(make({.magic = 0x4e474520}, {ByteView("x")})).header.magic, 0x4e474520U);
}

template <class Field>
void expect_names_of_mkimage(const std::string& flag, size_t at_least) {
  const std::string listing =
      test::Scratch().run("mkimage " + flag + R"( list 2>&1 | grep -P '^\t' | tr -s ' ')").out;
  // The tables go on past the release that is installed.
  const size_t count = std::count(listing.begin(), listing.end(), '\n');
  ASSERT_GE(count, at_least);
  ASSERT_LE(count, names_of(Field{}).size());
  for (const Name& name : names_of(Field{}).first(count)) {
    EXPECT_THAT(listing, testing::HasSubstr(fmt::format("\t{} {}\n", name.word, name.title)));
  }
}

TEST(UImage, HasEveryNameThatMkimageHas) {
  expect_names_of_mkimage<Os>("-O", 26);
  expect_names_of_mkimage<Architecture>("-A", 25);
  expect_names_of_mkimage<Type>("-T", 41);
  expect_names_of_mkimage<Compression>("-C", 7);
}

TEST(UImage, HasTheNamesOfLaterReleases) {
  EXPECT_EQ(named<Os>("elf"), Os{29});
  uint8_t number = 42;
  for (const char* word :
       {"fdt_legacy", "spkgimage", "sfspl", "tfa-bl31", "stm32imagev2", "amlimage"}) {
    EXPECT_EQ(named<Type>(word), Type{number++}) << word;
  }
}

}  // namespace
}  // namespace piggy::image::uimage
