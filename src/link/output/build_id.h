// The note that tells one build from another, so that a debugger can match a program to its
// symbols.
#pragma once

#include <span>

#include "link/input/inputs.h"
#include "link/layout/layout.h"
#include "link/options/options.h"

namespace piggy::link {

// Its content, with zeros for a hash. Empty if it is not asked for.
Bytes build_id_note(const Options& options);
InputSection build_id_section(ByteView note, FileId file);

// Hashes the finished file into the note.
void stamp_build_id(SectionId note, const Inputs& inputs, const Layout& layout,
                    const Options& options, std::span<uint8_t> file);

}  // namespace piggy::link
