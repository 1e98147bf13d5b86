// A boot played through on addresses alone: the loader, then the stub, then the kernel's first
// steps.
#pragma once

#include "boot/facts/subject.h"
#include "boot/rehearsal/memory.h"

namespace piggy::boot {

// Where the loader puts things.
struct Layout {
  std::optional<Address> file;
  bool is_in_flash = false;
  std::optional<Address> load;  // of a container's kernel
  Range tree, initrd;           // empty if there is none, or if the loader finds them a place
};

// A pure function, and quick enough to try thousands of layouts. The layout has the address of the
// file, of the container's kernel, or both. The findings are those of all scenarios, and the stages
// those of the first that fails, or else of the first.
Trace rehearse(const Subject& subject, const std::vector<Scenario>& scenarios,
               const Layout& layout);

}  // namespace piggy::boot
