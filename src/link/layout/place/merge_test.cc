#include "link/layout/place/merge.h"

#include <gmock/gmock.h>

namespace piggy::link {
namespace {

using namespace std::string_view_literals;
using testing::ElementsAre;
using testing::FieldsAre;

TEST(Merge, KeepsOneCopyOfAStringAndSharesTails) {
  Inputs inputs{.files = {{}}};
  InputList list;
  for (const std::string_view text : {"red\0bored\0"sv, "red\0"sv, "blue\0bored\0"sv}) {
    list.sections.push_back(
        inputs.add({.content = ByteView(text),
                    .file = 0,
                    .flags = elf::kSectionAlloc | elf::kSectionMerge | elf::kSectionStrings,
                    .size = static_cast<uint32_t>(text.size()),
                    .entry_size = 1}));
  }
  const Placement placement{.sections = {{.commands = {list}, .has_mergeable_input = true}}};

  Merged merged = merge_sections(placement, inputs, 1);
  EXPECT_THAT(merged.edits.fates, ElementsAre(FieldsAre(1, Fate::dropped)));
  inputs.apply(std::move(merged.edits));
  EXPECT_EQ(inputs.sections[0].content.text(), "bored\0"sv);
  EXPECT_EQ(inputs.sections[2].content.text(), "blue\0"sv);
  EXPECT_THAT(merged.sections.locate({1, 1}), FieldsAre(0, 3));
  EXPECT_THAT(merged.sections.locate({2, 5}), FieldsAre(0, 0));
}

}  // namespace
}  // namespace piggy::link
