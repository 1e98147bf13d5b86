// --enable-non-contiguous-regions: a section that does not fit its region goes on to the next
// output section whose pattern matches it.
//
// As with GNU ld, the first that does not fit takes the rest of its output section with it. If the
// region is still too full, as it is when a stack follows, the last sections that can go do so too.
#pragma once

#include "link/layout/maker.h"

namespace piggy::link {

// The next move; empty if there is none to make. By region, `margins` are bytes to leave free for
// what the linker will add; it may be shorter than the list of regions.
Changes spill(const Addresses& addresses, const Placement& placement, const Matches& matches,
              const Options& options, std::span<const uint64_t> margins);

// Warns of variables that have gone where no start-up code sets them, and of all if that is asked.
void report_spills(const Addresses& addresses, const Placement& placement, const Matches& matches,
                   const Options& options, Diagnostics& diagnostics);

}  // namespace piggy::link
