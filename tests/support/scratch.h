// Running programs from tests, in a folder that goes away afterwards.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace piggy::test {

struct Outcome {
  int status = 0;  // the exit status, or 128 plus the signal
  std::string out;
  std::string err;
};

class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string path(std::string_view name = "") const;
  void write(std::string_view name, ByteView content) const;
  void write(std::string_view name, std::string_view text) const { write(name, ByteView(text)); }
  Bytes read(std::string_view name) const;
  bool has(std::string_view name) const;

  // Runs a bash command in the folder, with the build folder and tools/ first on the path, and with
  // $SOURCE and $BUILD naming those trees.
  Outcome run(std::string_view command) const;
  // The same, for a command that must succeed. Returns what it printed.
  std::string must(std::string_view command) const;

 private:
  std::string folder_;
};

// `text` as one word of a command.
std::string shell_quoted(std::string_view text);

std::string source_path(std::string_view name);
std::string build_path(std::string_view name);

// The error that `work` throws, as it would be printed; empty if it throws none.
std::string error_of(const std::function<void()>& work);

}  // namespace piggy::test
