// Other programs, and the files that are shared with them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/descriptor.h"
#include "base/file.h"

namespace piggy {

// A file with no name in any folder, so that nothing is left behind. A child inherits it.
class MemoryFile {
 public:
  MemoryFile();

  int number() const { return descriptor_.number(); }
  std::string path() const;
  void write(ByteView bytes) const;

 private:
  Descriptor descriptor_;
};

// Runs a command, which is looked for on the path, and returns whether it ended with status 0.
// With `output`, all that it prints goes there, and its input is empty. Nothing if it cannot be
// started; errno says why.
std::optional<bool> run_command(std::vector<std::string> words, const MemoryFile* output = nullptr);

// All that a command prints. Nothing if it fails.
std::optional<std::string> answer_of(std::vector<std::string> words);

// Calls `work` in a copy of this process, and returns what it has written to the file. Nothing if
// the copy has crashed or exited on the way. No other thread may be running.
std::optional<FileContent> run_apart(const std::function<void(const MemoryFile&)>& work);

// Gives this process over to the command. Throws if it cannot be started.
[[noreturn]] void become_command(std::vector<std::string> words);

// The files of that name which may be run, in the folders that a variable such as PATH lists.
std::vector<std::string> programs_named(const std::string& name, const char* variable = "PATH");

// Empty if it is not set.
std::string environment_variable(const std::string& name);

// Whether another program would still find the content there after `read_file`: not so in a pipe.
bool can_be_read_again(const std::string& path);

}  // namespace piggy
