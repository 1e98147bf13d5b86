// A program that copies a packed image itself would get the stream in place of the section.
#pragma once

#include "link/layout/addresses.h"
#include "link/overlay/analysis/members.h"

namespace piggy::link::overlay {

// Reports each section that the program still copies from its load address.
void check_copies(std::span<const Member* const> members, const Addresses& addresses,
                  const Placement& placement, std::string_view help, Diagnostics& diagnostics);

}  // namespace piggy::link::overlay
