// What the compiler is told of each symbol, once a link with stand-ins has resolved them.
#pragma once

#include <map>
#include <set>

#include "link/input/load.h"
#include "link/lto/compiler.h"

namespace piggy::link::lto {

struct Resolved {
  // A compiler binds the calls within a unit, whatever --wrap or an assignment in the script says.
  // So each file that defines such a symbol is a unit of its own, and the rest are one.
  std::vector<Unit> units;
  // The definitions that the compiler may drop or make local.
  std::vector<SymbolId> internal;
  // Those of them that no other file wants either, by their file.
  std::map<FileId, std::vector<SymbolId>> unwanted;
};

// The symbols that are `kept` count as needed outside the intermediate code.
Resolved resolve(const Loader& loader, const Options& options, const Compiler& compiler,
                 const std::set<SymbolId>& kept);

}  // namespace piggy::link::lto
