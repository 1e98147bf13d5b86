// Finds the files that a command line or a script names.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "link/options/options.h"
#include "script/script.h"

namespace piggy::link {

// Returns nothing if there is no such file. It is called from several threads.
using FileReader = std::function<std::optional<FileContent>(const std::string& path)>;

// The FileReader for the file system.
std::optional<FileContent> read_from_disk(const std::string& path);

struct FoundFile {
  std::string path;
  FileContent content;
};

class FileFinder {
 public:
  // The script may still grow: its SEARCH_DIR commands count from when they are read.
  FileFinder(const Options& options, const script::Script& script, const FileReader& read)
      : options_(options), script_(script), read_(read) {}

  // These throw if there is none.
  FoundFile at(const std::string& path) const;
  FoundFile here_or_in_folders(const std::string& name) const;
  // For -lNAME and -l:FILE.
  FoundFile library(const std::string& name) const;
  // For INPUT, GROUP and STARTUP. A script that is an input looks in its own folder first.
  FoundFile named_by(const std::string& script, bool is_input, const std::string& name) const;

  // A leading = or $SYSROOT stands for --sysroot, or for nothing if there is none.
  std::string under_sysroot(std::string path) const;
  // The -L options, then SEARCH_DIR.
  std::vector<std::string> folders() const;

 private:
  bool is_in_sysroot(const std::string& path) const;
  std::optional<FoundFile> in_folders(const std::string& name) const;
  [[noreturn]] void fail_search(const std::string& what) const;

  const Options& options_;
  const script::Script& script_;
  const FileReader& read_;
};

}  // namespace piggy::link
