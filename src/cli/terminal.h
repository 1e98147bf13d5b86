// Standard error as a person sees it: diagnostics in colour, and progress while they wait.
#pragma once

#include <string>
#include <string_view>

#include "base/error.h"
#include "job/workers.h"

namespace piggy::cli {

// Whether writing to `path` would mix with what the program prints.
bool is_standard_output(const std::string& path);

// In colour on a terminal, unless NO_COLOR is set.
void print(const Diagnostic& diagnostic);

// A line that appears on a terminal once the work has taken a while, and goes when it ends.
// The time is shown too, because some encoders report nothing until they are done.
job::Counter show_progress(std::string_view label, size_t total);

}  // namespace piggy::cli
