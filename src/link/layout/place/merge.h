// Mergeable sections hold strings or constants of which the program needs only one copy.
//
// Sections of one kind in one output section form a pool. A piece stays in the first section that
// has it, and a string that ends another is replaced by that one's tail. The sections keep their
// places and only shrink, so the result is laid out as GNU ld lays it out.
#pragma once

#include <cstdint>
#include <vector>

#include "link/input/inputs.h"
#include "link/input/symbols.h"
#include "link/layout/place/placement.h"

namespace piggy::link {

struct SectionOffset {
  SectionId section = kNone;
  uint32_t offset = 0;
};

class MergedSections {
 public:
  struct Piece {
    uint32_t offset = 0;  // in the section as it was
    uint32_t size = 0;
    SectionOffset now = {};
  };
  struct Section {
    uint32_t first_piece = 0;
    uint32_t piece_count = 0;
    uint32_t old_size = 0;
    uint32_t unit = 1;  // the size of a character
  };

  MergedSections() = default;
  MergedSections(std::vector<uint32_t> slots, std::vector<Section> sections,
                 std::vector<Piece> pieces)
      : slots_(std::move(slots)), sections_(std::move(sections)), pieces_(std::move(pieces)) {}

  bool contains(SectionId id) const { return id < slots_.size() && slots_[id] != kNone; }
  // Where a byte of a merged section has gone.
  SectionOffset locate(SectionOffset old) const;
  // The global symbols, each where its piece has gone.
  SymbolTable relocated(SymbolTable symbols) const;

 private:
  std::vector<uint32_t> slots_;  // by SectionId, an index in sections_
  std::vector<Section> sections_;
  std::vector<Piece> pieces_;
};

struct Merged {
  MergedSections sections;
  Edits edits;  // replace their contents, and drop those that end up empty
};

Merged merge_sections(const Placement& placement, const Inputs& inputs, unsigned threads);

}  // namespace piggy::link
