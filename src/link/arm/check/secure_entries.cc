#include "link/arm/check/secure_entries.h"

#include <fmt/core.h>

#include "base/error.h"

namespace piggy::link::arm {

// A call through a missing gateway would fault only on the device.
void refuse_secure_entries(const Inputs& inputs, const SymbolTable& symbols) {
  constexpr std::string_view kPrefix = "__acle_se_";
  for (SymbolId id = 0; id < symbols.size(); ++id) {
    const Symbol& symbol = symbols[id];
    if (symbol.definition != Definition::section || !symbol.name.starts_with(kPrefix)) continue;
    throw Error(
        fmt::format("{}: {} is a secure entry function, and CMSE is not supported",
                    to_string(inputs.files[symbol.file]), symbol.name.substr(kPrefix.size())),
        "link the secure image with GNU ld");
  }
}

}  // namespace piggy::link::arm
