// The compiler as a link sees it: what symbols a file of intermediate code has, and what machine
// code comes of several. It remembers its answers, so a link that starts again pays only once.
//
// Each compilation has a process of its own, since LLVM shuts itself down after one.
#pragma once

#include <map>
#include <memory>

#include "link/input/object.h"
#include "link/lto/plugin.h"

namespace piggy::link::lto {

// Files that are compiled together.
struct Unit {
  std::vector<InputFile> files;
  std::vector<Resolutions> resolutions;
};

class Compiler {
 public:
  explicit Compiler(const Options& options) : options_(options) {}

  // Whether there is a plug-in that may take the object.
  bool has_plugin_for(const Object& object);

  // An object with the file's symbols and nothing else; or nothing, if the plug-in declines.
  std::optional<Object> stand_in_for(const InputFile& file);
  // Of a file that has a stand-in, in the same order.
  const std::vector<IntermediateSymbol>& symbols_of(const InputFile& file) const;

  const Compiled& compile(const Unit& unit);

 private:
  using Identity = std::tuple<std::string, std::string, size_t>;

  struct Known {
    std::vector<IntermediateSymbol> symbols;
    uint32_t number = 0;
  };

  static Identity identity_of(const InputFile& file);
  Compiled compile_here(const Unit& unit);

  const Options& options_;
  std::optional<std::string> plugin_path_;
  // The run that reads the symbols. Nearly always it has then claimed just what is to be compiled.
  std::unique_ptr<Plugin> reader_;
  std::map<Identity, Known> known_;
  std::map<std::vector<std::pair<Identity, Resolutions>>, Compiled> compiled_;
};

}  // namespace piggy::link::lto
