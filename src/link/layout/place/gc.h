// Garbage collection: a section stays if a chain of relocations leads to it from a root.
//
// A section that will not be in the output, such as one under /DISCARD/, is a root or a link of the
// chain like any other. Zephyr keeps its interrupt handlers that way.
#pragma once

#include <string_view>
#include <vector>

#include "link/input/inputs.h"
#include "link/input/symbols.h"
#include "link/layout/place/match.h"
#include "link/layout/place/script_symbols.h"
#include "link/options/options.h"

namespace piggy::link {

// Why a section stays. The search is breadth first, so following `from` gives a shortest chain.
struct Reason {
  enum class Kind : uint8_t {
    none,
    reference,  // from a section
    group,      // it is in a group with that section
    describes,  // it is that section's unwind table, or the like
    entry,
    option,  // -u, EXTERN and the like
    script,  // the script computes with one of its symbols
    keep,
    nature,  // a note, a retained section, or the linker's own
  };

  Kind kind = Kind::none;
  SectionId from = kNone;
  SymbolId symbol = kNone;  // by which it is reached, if that is global
};

struct Garbage {
  std::vector<Reason> reasons;  // for each section; empty without --gc-sections
  // Collect what is not reached and, either way, drop the sections that describe one that is gone.
  Edits edits;
};

Garbage collect_garbage(const Options& options, const script::Script& script,
                        const Matches& matches, const ScriptSymbols& script_symbols,
                        const Inputs& inputs, const SymbolTable& symbols);

// GNU ld may leave out what only the script computes with.
void note_what_the_script_keeps(const std::vector<Reason>& reasons, const Inputs& inputs,
                                const SymbolTable& symbols, Diagnostics& diagnostics);

// Makes __start_NAME and __stop_NAME undefined again where no section NAME is left.
void forget_empty_boundaries(const Inputs& inputs, ScriptSymbols& script_symbols,
                             SymbolTable& symbols);

// A note for each symbol that a pattern matches: what keeps it, and what brought its file in.
void explain_liveness(const std::vector<std::string>& patterns, const std::vector<Reason>& reasons,
                      const Inputs& inputs, const SymbolTable& symbols, Diagnostics& diagnostics);

}  // namespace piggy::link
