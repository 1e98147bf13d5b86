// A section with SHF_LINK_ORDER describes another one, and such sections keep the order of those
// that they describe.
#pragma once

#include "link/layout/layout.h"

namespace piggy::link {

// Sorts what each description took, with the plain sections first. False if none is linked.
bool sort_linked_sections(const Layout& layout, const Inputs& inputs, PlacedSection& output);

// Sorts again if a section is linked to one that the first sort has moved. Returns whether it did.
bool sort_nested_links(const Layout& layout, const Inputs& inputs, Placement& placement);

}  // namespace piggy::link
