// What may not be in an overlay, and why.
#pragma once

#include <map>
#include <string>

#include "link/overlay/split/subject.h"
#include "link/overlay/traffic/profile.h"

namespace piggy::link::overlay {

struct Reason {
  std::string text;              // "the handler SysTick_Handler reaches it"
  bool is_before_loads = false;  // it may be needed before the manager has loaded anything
};

// For the input sections of the subject's section.
using Staying = std::map<SectionId, Reason>;

Staying find_staying(const Subject& subject, std::span<const Run> runs, Diagnostics& diagnostics);

// For a split that cannot be made to fit. `least` is the RAM that it would need.
Error too_large(const Subject& subject, const Staying& staying, uint64_t least);

}  // namespace piggy::link::overlay
