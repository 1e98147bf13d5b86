// The symbols that the layout defines: by the script's assignments, and by the linker's own rules.
#pragma once

#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "link/inputs.h"
#include "link/layout/match.h"
#include "link/symbols.h"
#include "script/script.h"

namespace piggy::link {

// __start_NAME or __stop_NAME, for sections whose name is a C identifier.
struct BoundarySymbol {
  SymbolId symbol;
  std::string_view section;
  bool is_stop;
  SectionId first_input = kNone;  // tells two output sections of one name apart
};

struct ScriptUse { SymbolId symbol; SymbolId by; bool is_alias; };
struct ScriptSymbols {
 std::vector<ScriptUse> uses;
  // What the script's expressions read. These are roots for garbage collection.
  std::vector<SymbolId> read;
  // Garbage collection keeps the sections of that name if live code refers to the symbol.
  std::vector<BoundarySymbol> boundaries;
  SymbolId header_start = kNone;  // __ehdr_start, if it is wanted

  std::unordered_set<const script::Assignment*> unneeded_provides;
  // How an object defined a symbol that the script assigns too.
  std::unordered_map<SymbolId, Definition> overridden;
};

// Gives these symbols Definition::script. After `a = b`, `a` has the type and the Thumb state of
// `b`. The table then views the script's strings.
ScriptSymbols declare_script_symbols(const script::Script& script, const Matches& matches,
                                     const Inputs& inputs, SymbolTable& symbols);

}  // namespace piggy::link
