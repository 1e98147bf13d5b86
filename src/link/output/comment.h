// The line in .comment that says which linker made a program.
//
// It is added once all addresses are fixed, so that it cannot move or fill anything that is loaded,
// wherever the script puts the compilers' comments.
#pragma once

#include "link/input/inputs.h"
#include "link/layout/layout.h"
#include "link/layout/place/match.h"

namespace piggy::link {

// An empty .comment. Matching it shows whether the script discards comments.
InputSection comment_probe(FileId file);
// Whether the line is to be written.
bool wants_comment(SectionId probe, const Matches& matches, const Inputs& inputs,
                   const Options& options);

Layout with_linker_comment(Layout layout);

}  // namespace piggy::link
