#include "link/input/inputs.h"

#include <gmock/gmock.h>

#include "link/input/redirections.h"
#include "link/input/referent.h"

namespace piggy::link {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

constexpr uint8_t kWord = 2;  // R_ARM_ABS32

// One file with one section of two words: a local Thumb function plus 4, and a weak global less 1.
class OneObject : public testing::Test {
 protected:
  OneObject() {
    global_ = symbols_.intern("global");
    inputs_.files.push_back(
        {.section_at = {kNone, 0}, .symbols = entries_, .first_global = 2, .globals = {global_}});
    inputs_.add({.content = bytes_of(words_), .records = records_, .file = 0, .size = 8});
  }

  static std::vector<Relocation> listed(const Relocations& relocations) {
    std::vector<Relocation> list;
    for (const Relocation each : relocations) list.push_back(each);
    return list;
  }
  std::vector<Relocation> own() const {
    return listed(inputs_.relocations_of(inputs_.sections[0]));
  }

  const Le32 words_[2] = {4, UINT32_MAX};
  const RelocationRecord records_[2] = {{0, 1 << 8 | kWord}, {4, 2 << 8 | kWord}};
  const SymbolEntry entries_[3] = {{}, {0, 0x11, 0, 0x02, 0, 1}, {0, 0, 0, 0x20, 0, 0}};
  Inputs inputs_;
  SymbolTable symbols_;
  SymbolId global_ = kNone;
};

TEST_F(OneObject, HasRelocationsWithTheAddendsOfTheirPlaces) {
  EXPECT_THAT(own(), ElementsAre(FieldsAre(0, kWord, SymbolRef{0, 1}, 4),
                                 FieldsAre(4, kWord, SymbolRef{0, 2}, -1)));
}

TEST_F(OneObject, FindsWhatTheyReferTo) {
  const Referent local = referent_of(inputs_, symbols_, {0, 1});
  EXPECT_EQ(std::tuple(local.global, local.section, local.value, local.thumb),
            std::tuple(kNone, 0U, 0x10U, true));
  const Referent wanted = referent_of(inputs_, symbols_, {0, 2});
  EXPECT_EQ(std::tuple(wanted.global, wanted.definition, wanted.is_weakly_wanted),
            std::tuple(global_, Definition::none, true));

  // What a script assigns is in no section, even if an object defines it too.
  symbols_[global_] = {.section = 0, .definition = Definition::script};
  EXPECT_EQ(referent_of(inputs_, symbols_, SymbolRef::global(global_)).section, kNone);
  EXPECT_EQ(identity_of(inputs_, symbols_, {0, 2}), SymbolRef::global(global_));
}

TEST_F(OneObject, StaysAsItIsWhenAReferenceIsRedirected) {
  const SymbolRef veneer = SymbolRef::global(symbols_.intern("veneer"));
  const Redirections table(inputs_,
                           {{0, 0, {0, kWord, veneer, 0}}, {0, kNone, {8, 3, veneer, -8}}});
  EXPECT_THAT(listed(table.apply_to(inputs_, 0)),
              ElementsAre(FieldsAre(0, kWord, veneer, 0), FieldsAre(4, kWord, SymbolRef{0, 2}, -1),
                          FieldsAre(8, 3, veneer, -8)));
  ASSERT_EQ(table.symbols_of(0).size(), 1U);
  EXPECT_EQ(table.symbols_of(0)[0], veneer.index);
  EXPECT_THAT(own()[0], FieldsAre(0, kWord, SymbolRef{0, 1}, 4));
}

TEST_F(OneObject, LosesItsRecordsToARewrite) {
  inputs_.apply({.rewrites = {{0, Bytes(4), {{0, kWord, {0, 2}, 9}}}}});
  EXPECT_EQ(inputs_.sections[0].size, 4U);
  EXPECT_THAT(own(), ElementsAre(FieldsAre(0, kWord, SymbolRef{0, 2}, 9)));
  inputs_.apply({.rewrites = {{0}}});
  EXPECT_THAT(own(), ElementsAre());
}

}  // namespace
}  // namespace piggy::link
