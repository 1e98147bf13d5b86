// The sections that the linker makes: veneers, the GOT, tables and notes.
//
// Their sizes depend on addresses, and addresses on their sizes. So the layout is made, each maker
// is asked whether its sections fit, and that is repeated until all do. Only then are they written.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "link/layout/addresses.h"

namespace piggy::link {

// What must change before the next layout.
struct Changes {
  // Gives a section of `edits.added` its place.
  struct Insertion {
    SectionId section = kNone;
    uint32_t placed = kNone;  // in Placement::sections, as are the numbers below
    SectionId neighbour = kNone;
    bool is_after = true;
  };

  Edits edits = {};
  std::vector<Insertion> insertions = {};
  std::vector<std::pair<uint32_t, PlacedSection>> reordered = {};
  std::vector<std::pair<uint32_t, std::optional<uint32_t>>> stored_sizes = {};

  bool empty() const { return edits.empty() && reordered.empty() && stored_sizes.empty(); }
};

// `inputs` has had the edits.
Placement changed(Placement placement, Changes changes, const Inputs& inputs);

// A local symbol that the linker adds, such as a veneer's.
struct MadeSymbol {
  std::string name;
  SectionId section = kNone;
  uint32_t value = 0;  // the offset, with the Thumb bit
  uint32_t size = 0;
  elf::SymbolType type = elf::SymbolType::none;
};

// What the makers have written.
struct Made {
  // An instruction of 32 bits, in Thumb's order, that takes the place of another once that is
  // relocated.
  struct Replacement {
    uint32_t offset = 0;
    uint32_t instruction = 0;
  };

  std::unordered_map<SectionId, std::vector<Replacement>> replacements;
  std::unordered_map<SectionId, Bytes> contents;
  std::vector<MadeSymbol> symbols;

  // Of any section, before it is relocated.
  ByteView content_of(const Inputs& inputs, SectionId id) const;
};

class Maker {
 public:
  enum class Step : uint8_t { resize, write };

  struct View {
    const Addresses& addresses;
    const Placement& placement;
    std::vector<Bytes> images;  // of the sections that `reads` names; none after an error
  };

  virtual ~Maker() = default;

  // The output sections whose relocated bytes the step needs. They hold what earlier makers write.
  virtual std::vector<OutputId> reads(Step, const Layout&) const { return {}; }
  // Empty if all fits. It is called only for a layout that suits the earlier makers.
  virtual Changes resize(const View&, Diagnostics&) { return {}; }
  virtual void write(const View&, Made&) const {}
};

// A section whose bytes depend on no address.
class FixedSection : public Maker {
 public:
  FixedSection(SectionId id, Bytes content) : id_(id), content_(std::move(content)) {}

  void write(const View&, Made& made) const override { made.contents[id_] = content_; }

 private:
  SectionId id_;
  Bytes content_;
};

}  // namespace piggy::link
