// The device tree compiler, run as a program. No shell sees a file's name.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file.h"

namespace piggy::job {

struct CompiledTree {
  FileContent blob;
  std::vector<std::string> included;  // by /include/ and /incbin/
};

// Runs dtc. `options` are split into words as a shell does it.
CompiledTree compile_tree(const std::string& path, const std::optional<std::string>& options);

}  // namespace piggy::job
