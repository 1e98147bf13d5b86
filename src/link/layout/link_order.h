// A section with SHF_LINK_ORDER describes another one, and such sections keep the order of those
// that they describe.
#pragma once

#include "link/layout/maker.h"

namespace piggy::link {

// Sorts what each description took, with the plain sections first. Empty if none is linked.
Changes sort_linked_sections(const Placement& placement, const Layout& layout,
                             const Inputs& inputs);

// Whether a section is linked to one that such a sort may move, so that it takes a second.
bool has_nested_links(const Layout& layout, const Placement& placement, const Inputs& inputs);

}  // namespace piggy::link
