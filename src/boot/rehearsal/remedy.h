// Safe addresses, found by trying them: an address is offered only if the rehearsal passes with it.
#pragma once

#include <map>

#include "boot/rehearsal/rehearsal.h"

namespace piggy::boot {

// New addresses for those that have a finding, where there is one. They are safe together.
using Remedies = std::map<Knob, Address>;

Remedies find_remedies(const Subject& subject, const std::vector<Scenario>& scenarios,
                       Layout layout);

// The way out of a finding, in words.
std::string help_for(const Finding& finding, const Subject& subject,
                     const std::vector<Scenario>& scenarios, const Layout& layout,
                     const Remedies& remedies);

}  // namespace piggy::boot
