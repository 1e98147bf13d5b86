#include "link/makers.h"

#include <gmock/gmock.h>

namespace piggy::link {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

// Wants its section to have a size.
class Sizer : public Maker {
 public:
  Sizer(SectionId id, uint32_t size) : id_(id), size_(size) {}

  Changes resize(const View& view, Diagnostics&) override {
    ++questions;
    if (view.addresses.inputs().sections[id_].size == size_) return {};
    return {{.sizes = {{id_, size_}}}};
  }

  int questions = 0;

 private:
  SectionId id_;
  uint32_t size_;
};

// Notes the bytes of the first output section.
class Onlooker : public Maker {
 public:
  std::vector<OutputId> reads(Step, const Layout&) const override { return {0}; }
  Changes resize(const View& view, Diagnostics&) override {
    seen = view.images;
    return {};
  }

  std::vector<Bytes> seen;
};

// Two sections of the linker's own, of which the first has two bytes.
class TwoSections : public testing::Test {
 protected:
  Changes ask(std::vector<Maker*> some) {
    const Addresses addresses(program_, symbols_, merged_, redirections_, layout_);
    return Makers({}, {}).resize(some, addresses, {}, diagnostics_);
  }

  Inputs program_{.files = {{}}, .sections = {{.file = 0, .size = 2}, {.file = 0}}};
  SymbolTable symbols_;
  MergedSections merged_;
  Redirections redirections_;
  Layout layout_{.sections = {{.size = 3, .inputs = {0}}}, .inputs = {{0, 1}, {}}};
  Diagnostics diagnostics_;
};

TEST_F(TwoSections, AMakerIsAskedOnlyOnceThoseBeforeItFit) {
  Sizer first(0, 4), second(1, 8);
  EXPECT_THAT(ask({&first, &second}).edits.sizes, ElementsAre(FieldsAre(0, 4)));
  EXPECT_EQ(second.questions, 0);
  program_.apply(ask({&first, &second}).edits);
  program_.apply(ask({&first, &second}).edits);
  EXPECT_EQ(program_.sections[1].size, 8U);
  EXPECT_TRUE(ask({&first, &second}).empty());
}

TEST_F(TwoSections, AMakerSeesWhatThoseBeforeItWrite) {
  FixedSection fixed(0, {7, 9});
  Onlooker before, after;
  ask({&before, &fixed, &after});
  EXPECT_THAT(before.seen, ElementsAre(Bytes{0, 0, 0}));
  EXPECT_THAT(after.seen, ElementsAre(Bytes{0, 7, 9}));

  diagnostics_.add({.message = "a fault"});
  ask({&fixed, &after});
  EXPECT_THAT(after.seen, ElementsAre());
}

}  // namespace
}  // namespace piggy::link
