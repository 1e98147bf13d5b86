// One run of a compiler's plug-in: it claims files, is told what became of their symbols, and
// compiles them together.
//
// A plug-in keeps its state in globals, and compiles once. So each run after the first loads a copy
// of the file, which has globals of its own.
#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "link/input/inputs.h"
#include "link/lto/plugin_abi.h"
#include "link/options/options.h"

namespace piggy::link::lto {

// False in a program that is linked statically.
bool can_load_plugins();

struct IntermediateSymbol {
  std::string name;
  SymbolKind kind = SymbolKind::defined;
  SymbolVisibility visibility = SymbolVisibility::normal;
  uint64_t size = 0;

  bool is_defined() const {
    return kind != SymbolKind::wanted && kind != SymbolKind::weakly_wanted;
  }
};

// One for each symbol of a file.
using Resolutions = std::vector<Resolution>;

struct Compiled {
  std::vector<InputFile> objects;
  std::vector<std::string> archives;  // to search for what those want: paths, or -lNAME
  std::vector<Diagnostic> messages;
};

class Plugin {
 public:
  Plugin(std::string path, const Options& options);
  Plugin(const Plugin&) = delete;
  Plugin& operator=(const Plugin&) = delete;
  ~Plugin();

  // Nothing if the file is not its compiler's.
  std::optional<std::vector<IntermediateSymbol>> claim(const InputFile& file);
  bool has_claimed_just(const std::vector<InputFile>& files) const;

  // The resolutions are in the order of the claims.
  Compiled compile(std::vector<Resolutions> resolutions);

 private:
  struct Callbacks;

  struct Claim {
    InputFile file;
    FileRecord record = {};
    std::vector<IntermediateSymbol> symbols = {};
    Resolutions resolutions = {};
  };

  void check(Status status);

  std::string path_;
  std::string output_name_;
  std::vector<std::string> options_;  // it may keep pointers into them
  ClaimHook claim_hook_ = nullptr;
  Hook compile_hook_ = nullptr;
  Hook clean_up_hook_ = nullptr;
  std::deque<Claim> claims_;
  Compiled compiled_;
  std::vector<std::string> added_files_;
  std::mutex messages_mutex_;
};

}  // namespace piggy::link::lto
