// .eh_frame describes stack frames in DWARF's manner. ARM's exceptions do not use it, but assembly
// with .cfi directives has it, and some scripts store it.
//
// It is a list of records: one for each function, each pointing back to a common record that
// several share, and a zero word at the end. A function's record lives and dies with its code.
#pragma once

#include <span>
#include <vector>

#include "link/input/inputs.h"
#include "link/input/symbols.h"
#include "link/layout/place/placement.h"

namespace piggy::link {

struct FrameRecord {
  uint32_t offset = 0;
  ByteView bytes;
  Relocations relocations;
  // For a function's record, the index of its common record, and the section of its code.
  uint32_t common = kNone;
  SectionId code = kNone;
};

// Empty for any other section, and for one that is not well formed.
std::vector<FrameRecord> frame_records(const Inputs& inputs, SectionId id);

// In an output section named .eh_frame, removes the records of code that is gone, repeated common
// records, and every end mark but the last. A partial link leaves each file its common records.
Edits edit_frames(const Placement& placement, const Inputs& inputs, const SymbolTable& symbols,
                  bool is_partial);

}  // namespace piggy::link
