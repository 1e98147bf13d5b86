#include "link/overlay/packing/copies.h"

#include <fmt/core.h>

#include "link/overlay/analysis/load_addresses.h"

namespace piggy::link::overlay {

void check_copies(std::span<const Member* const> members, const Addresses& addresses,
                  const Placement& placement, std::string_view help, Diagnostics& diagnostics) {
  if (members.empty()) return;
  for (auto& [image, lines] : uses_of_load_addresses(members, addresses, placement)) {
    diagnostics.add({Severity::error,
                     fmt::format("{} is to be compressed, but the program copies from its load "
                                 "address itself",
                                 members[image]->name),
                     std::move(lines), std::string(help)});
  }
}

}  // namespace piggy::link::overlay
