// The symbols that the layout defines: by the script's assignments, and by the linker's own rules.
#pragma once

#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "link/input/inputs.h"
#include "link/input/symbols.h"
#include "link/layout/place/match.h"
#include "script/script.h"

namespace piggy::link {

// __start_NAME or __stop_NAME, for sections whose name is a C identifier.
struct BoundarySymbol {
  SymbolId symbol;
  std::string_view section;
  bool is_stop;
  SectionId first_input = kNone;  // tells two output sections of one name apart
};

// A symbol that an expression reads, other than in an ASSERT.
struct ScriptUse {
  SymbolId symbol;
  SymbolId by;    // the symbol that is assigned; kNone for dot, an address, data and the like
  bool is_alias;  // the value is just that symbol, or is so in a branch of `?:`
};

struct ScriptSymbols {
  // What the script's expressions read. These are roots for garbage collection.
  std::vector<SymbolId> read;
  std::vector<ScriptUse> uses;
  // Garbage collection keeps the sections of that name if live code refers to the symbol.
  std::vector<BoundarySymbol> boundaries;
  SymbolId header_start = kNone;  // __ehdr_start, if it is wanted
  bool header_start_is_weak = false;

  std::unordered_set<const script::Assignment*> unneeded_provides;
  // Whether these give a Thumb function depends on a condition that only the layout decides.
  std::unordered_set<const script::Assignment*> of_doubtful_state;
  // How an object defined a symbol that the script assigns too.
  std::unordered_map<SymbolId, Definition> overridden;
};

// Whether the linker itself may define a symbol of this name when it is wanted.
bool is_defined_on_demand(std::string_view name);

// Gives these symbols Definition::script. After `a = b`, `a` has the type and the Thumb state of
// `b`. The table then views the script's strings. A partial link defines only the script's own.
ScriptSymbols declare_script_symbols(const script::Script& script, const Matches& matches,
                                     const Inputs& inputs, bool is_partial, SymbolTable& symbols);

}  // namespace piggy::link
