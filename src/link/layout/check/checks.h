// The parts of check_layout.
#pragma once

#include "link/layout/layout.h"

namespace piggy::link {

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

void check_cross_references(const Layout& layout, const script::Script& script,
                            const Inputs& inputs, const SymbolTable& symbols,
                            Diagnostics& diagnostics);
void check_calls_in_windows(const Layout& layout, const Inputs& inputs, const SymbolTable& symbols,
                            Diagnostics& diagnostics);

constexpr bool overlap(uint64_t a, uint64_t a_size, uint64_t b, uint64_t b_size) {
  return a < b + b_size && b < a + a_size;
}

// The sections with a load image, by load address.
std::vector<const OutputSection*> load_images(const Layout& layout);

// ".text  0x08000000 to 0x080001ff, 512 bytes"
std::string describe_range(const OutputSection& section, uint64_t start, uint64_t size);

}  // namespace piggy::link
