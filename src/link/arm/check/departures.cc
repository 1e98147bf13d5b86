#include "link/arm/check/departures.h"

#include <fmt/core.h>

#include <algorithm>

namespace piggy::link::arm {

void note_departures(const Addresses& addresses, const Relocator& relocator,
                     const link::Options& options, Diagnostics& diagnostics) {
  const std::vector<ObjectFile>& files = addresses.inputs().files;
  if (const auto user = std::ranges::find_if(
          files, [](const ObjectFile& file) { return file.needs.static_base; });
      user != files.end() && relocator.static_base() != 0) {
    diagnostics.note(fmt::format("{} counts from the static base, which is {:#010x}",
                                 to_string(*user), relocator.static_base()),
                     "r9 must point to the first writable section; GNU ld counts from 0");
  }
  const auto has_frames = [](const OutputSection& section) {
    return section.name == ".eh_frame" && section.size > sizeof(uint32_t);
  };
  if (options.wants_frame_index && std::ranges::any_of(addresses.layout().sections, has_frames)) {
    diagnostics.note("no .eh_frame_hdr is made for .eh_frame",
                     "ARM's exceptions need none; for an unwinder that does, link with GNU ld");
  }
}

}  // namespace piggy::link::arm
