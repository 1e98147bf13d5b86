// Where a program copies its data from flash by itself, as the script's symbols and tables show.
#pragma once

#include "link/overlay/packing/start_up.h"

namespace piggy::link::overlay {

// One loop, one call of memcpy, or one entry of a table.
struct OwnCopy {
  SectionId code = kNone;
  // Indexes of that section's relocations: those that give the source or the table, and those that
  // give the destination.
  std::vector<uint32_t> sources = {};
  std::vector<uint32_t> destinations = {};
  SymbolId destination = kNone;  // kNone with a table
  // Those of Members::data that it fills. It may run on from the first into its neighbours.
  std::vector<MemberId> members = {};
};

// Throws if the program uses a load address in another way.
std::vector<OwnCopy> find_own_copies(const StartUp& program, const Members& members,
                                     const SymbolTable& symbols);

// The indexes in Layout::records of the table entries for a section: its load address, which its
// run address follows.
std::vector<size_t> entries_for(const OutputSection& section, const Layout& layout);

// `why` piggy cannot unpack `section` behind the program's back.
Error refusal_to_unpack(std::string_view section, std::string why);

}  // namespace piggy::link::overlay
