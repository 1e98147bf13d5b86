// What piggy cannot link goes to the toolchain's own linker, so that one setting serves a build.
#pragma once

#include <span>

#include "link/options/options.h"

namespace piggy::cli {

// Gives the process over to that linker, with the same command line. If it may not, or there is
// none, returns the refusal.
Diagnostic hand_over(const Unsupported& cause, const link::Options& options,
                     std::span<char* const> command_line);

}  // namespace piggy::cli
