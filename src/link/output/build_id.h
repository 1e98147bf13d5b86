// The note that tells one build from another, so that a debugger can match a program to its
// symbols.
#pragma once

#include <span>

#include "link/input/inputs.h"
#include "link/layout/layout.h"
#include "link/options/options.h"

namespace piggy::link {

// Adds .note.gnu.build-id, with zeros for a hash. Returns kNone if it is not asked for.
SectionId add_build_id(const Options& options, Inputs& inputs);

// Hashes the finished file into the note.
void stamp_build_id(SectionId note, const Inputs& inputs, const Layout& layout,
                    const Options& options, std::span<uint8_t> file);

}  // namespace piggy::link
