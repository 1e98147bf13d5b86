// A program that copies a packed image itself would get the stream in place of the section.
#pragma once

#include "link/overlay/analysis/members.h"

namespace piggy::link::overlay {

// Reports each section that the program still copies from its load address.
void check_copies(std::span<Member* const> members, const Layout& layout,
                  const Placement& placement, const Inputs& inputs, const SymbolTable& symbols,
                  std::string_view help, Diagnostics& diagnostics);

}  // namespace piggy::link::overlay
