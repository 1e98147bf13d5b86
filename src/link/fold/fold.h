// Identical code folding: of the sections that do the same, only one is stored.
//
// Two do the same if their bytes and their unwind rules are equal, and their references lead to
// the same places or to sections that do the same. They must also lie between the same two symbols
// of one output section, since a script gives such a place a meaning: RAM, an overlay, a table.
#pragma once

#include "link/layout/place/merge.h"
#include "link/layout/place/script_symbols.h"

namespace piggy::link {

struct FoldSubject {
  const Inputs& inputs;
  const SymbolTable& symbols;
  const ScriptSymbols& script_symbols;
  const Matches& matches;
  const Placement& placement;
  const MergedSections& merged;
};

// Folds them, and drops what describes those that go. A note gives the bytes that it saves.
Edits fold_sections(const FoldSubject& subject, const Options& options, Diagnostics& diagnostics);

// The global symbols, each in the section that is left.
SymbolTable after_folding(SymbolTable symbols, const Inputs& inputs);

}  // namespace piggy::link
