// Reads the scripts and the inputs of a link, and resolves its symbols.
//
// Order matters as it does to GNU ld: an archive gives only the members that define what is wanted
// at its place on the command line, and a group of archives is searched until it gives no more.
#pragma once

#include <map>
#include <string>

#include "link/input/files.h"
#include "link/input/inputs.h"
#include "link/input/symbols.h"
#include "link/options/options.h"
#include "link/overlay/runtime.h"
#include "script/script.h"

namespace piggy::link {

// For a symbol that stayed undefined, an archive that has it but was searched too early.
using MissedSymbols = std::map<SymbolId, std::string>;

struct Loaded {
  MissedSymbols missed;
  std::optional<overlay::Runtime> overlay_runtime;
};

Loaded load(const Options& options, const FileReader& read, script::Script& script, Inputs& inputs,
            SymbolTable& symbols, Diagnostics& diagnostics);

// The name given by -e or by ENTRY; it may be a number instead.
std::optional<std::string> entry_name(const Options& options, const script::Script& script);

}  // namespace piggy::link
