// Where a write to a path really goes. Files are told apart by what they are, not by their names:
// `out/../a`, a symbolic link and a redirected standard output may all be the file `a`.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <span>
#include <string>

namespace piggy {

struct Destination {
  enum class Way {
    replace,     // a plain file, or none yet
    open,        // a device or a pipe
    append,      // the file of another process's descriptor
    descriptor,  // one of this process, whose offset counts
  };
  Way way = Way::replace;
  std::string path;  // past any symbolic links
  int descriptor = -1;
  std::optional<struct stat> old;
};

// "-" is standard output.
Destination destination_of(const std::string& path);

// Whether writing to `output` would change the plain file `input`, where "-" is standard input.
bool overwrites(const std::string& output, const std::string& input);

// Throws a UsageError if writing the outputs would cost an input, or one of the outputs.
void require_separate(std::span<const std::string> outputs, std::span<const std::string> inputs);

}  // namespace piggy
