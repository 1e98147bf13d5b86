// Overflows, overlaps and the other faults of a layout.
#pragma once

#include "link/layout/addresses.h"

namespace piggy::link {

// Adds errors and warnings, and throws nothing, so that the map can still be written.
void check_layout(const Addresses& addresses, const Placement& placement, const Options& options,
                  Diagnostics& diagnostics);

// Its parts follow.

// What does not fit its memory region.
void check_regions(const Layout& layout, const Placement& placement, const Inputs& inputs,
                   Diagnostics& diagnostics);

// Sections that share load addresses, or share run addresses by accident.
void check_orphans_of_overlays(const Layout& layout, const Placement& placement,
                               Diagnostics& diagnostics);
void check_overlaps(const Layout& layout, const Placement& placement, const SymbolTable& symbols,
                    Diagnostics& diagnostics);

// What start-up code would copy wrongly, or not at all.
void check_copies(const Layout& layout, const Placement& placement, const SymbolTable& symbols,
                  bool overlays_are_managed, Diagnostics& diagnostics);

void check_cross_references(const Addresses& addresses, const script::Script& script,
                            Diagnostics& diagnostics);
void check_calls_in_windows(const Addresses& addresses, Diagnostics& diagnostics);

constexpr bool overlap(uint64_t a, uint64_t a_size, uint64_t b, uint64_t b_size) {
  return a < b + b_size && b < a + a_size;
}

// The sections with a load image, by load address.
std::vector<const OutputSection*> load_images(const Layout& layout);

// ".text  0x08000000 to 0x080001ff, 512 bytes"
std::string describe_range(const OutputSection& section, uint64_t start, uint64_t size);

}  // namespace piggy::link
