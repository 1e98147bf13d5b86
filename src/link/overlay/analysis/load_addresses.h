// The ways in which a program can learn where sections are stored.
#pragma once

#include <map>

#include "link/layout/addresses.h"
#include "link/overlay/analysis/members.h"

namespace piggy::link::overlay {

// For each of `members` whose load address the program has, how it gets it, as lines of a message.
std::map<size_t, std::vector<std::string>> uses_of_load_addresses(
    std::span<const Member* const> members, const Addresses& addresses, const Placement& placement);

// Whether it has the section's own load address, as start-up code that copies it does.
bool is_copied_by_program(const OutputSection& section, const Addresses& addresses,
                          const Placement& placement);

}  // namespace piggy::link::overlay
