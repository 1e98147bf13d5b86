// Where a script must not put the manager and the load images.
#pragma once

#include "link/layout/addresses.h"
#include "link/overlay/analysis/members.h"
#include "link/overlay/runtime/runtime.h"

namespace piggy::link::overlay {

void check_manager_is_resident(const Members& members, const Runtime& runtime,
                               const Inputs& inputs);

// piggy_unpack_data cannot bring its own code to RAM. A warning, as a boot ROM may do that.
void check_unpacker_is_there(const Addresses& addresses, const Placement& placement,
                             Diagnostics& diagnostics);

// Nothing is written over an image that the manager may still load. Veneers, the table and packing
// all move the images, so this needs the last layout.
void check_images_survive(const Members& members, const Layout& layout, const Inputs& inputs,
                          bool automatic, Diagnostics& diagnostics);

// The stubs were chosen by the windows of the first layout, which veneers must not have joined.
void check_windows_stay_apart(const Members& members, const Layout& layout,
                              Diagnostics& diagnostics);

}  // namespace piggy::link::overlay
