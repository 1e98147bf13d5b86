// Reads linker scripts. Each function adds to `script`, and throws an Error with a caret.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "script/script.h"

namespace piggy::script {

// How deep INCLUDE and expressions may nest.
constexpr int kMaxNesting = 256;

// `path` and what it INCLUDEs are looked for as they stand, then in `folders` (the -L options),
// then in the folders of SEARCH_DIR.
void parse_file(Script& script, const std::string& path, std::span<const std::string> folders = {});
void parse(Script& script, Source source, std::span<const std::string> folders = {});

// The "symbol=expression" of --defsym.
void parse_definition(Script& script, std::string_view definition);

}  // namespace piggy::script
