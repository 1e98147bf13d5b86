// Takes objects in the order of the link, and decides which definition each global name means.
//
// A strong definition beats a common symbol, which beats a weak definition. Among equals the first
// wins, except that two strong ones are an error and commons grow to the largest.
#pragma once

#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "base/error.h"
#include "link/input/duplicates.h"
#include "link/input/object.h"
#include "link/input/symbols.h"
#include "link/options/options.h"

namespace piggy::link {

class Resolver {
 public:
  Resolver(const Options& options, const Admit& admit, Inputs& inputs, SymbolTable& symbols,
           Diagnostics& diagnostics);

  // Forgets the files, and keeps the ids of the symbols and what the options and scripts want. No
  // archive is to supply the symbols that are `withheld`.
  void restart(std::span<const SymbolId> withheld);

  void add(Object object);
  // The global symbols of a linked program, as absolute addresses.
  void add_addresses(const InputFile& program);
  // Makes an archive supply the symbol, as a reference from an object would.
  void want(std::string_view name);
  // The script assigns it, so no archive need supply it.
  void expect_from_script(std::string_view name);

  bool is_assigned(SymbolId id) const { return assigned_.contains(id); }

  // Whether an archive that has the symbol should supply it.
  bool wants(SymbolId id) const;
  // The symbols for which that may have come true since the last call.
  std::vector<SymbolId> take_newly_wanted() { return std::exchange(newly_wanted_, {}); }

  // Gives the common symbols their room. Call it once, after the last file.
  void allocate_commons();

 private:
  SymbolId add_symbol(FileId file, uint32_t index, uint32_t hash);
  void define(Symbol& symbol, const Symbol& candidate);
  void report_clash(const Symbol& symbol, const Symbol& candidate);
  void report_common(const Symbol& symbol, const Symbol& candidate);

  const Options& options_;
  const Admit& admit_;
  Inputs& inputs_;
  SymbolTable& symbols_;
  Diagnostics& diagnostics_;
  Duplicates duplicates_;
  std::vector<SymbolId> asked_for_;  // through want()
  std::vector<SymbolId> newly_wanted_;
  std::unordered_set<SymbolId> assigned_;
  std::unordered_set<SymbolId> lost_;  // with a definition in a duplicate or excluded section
  std::unordered_map<SymbolId, SymbolId> wraps_;
  size_t clashes_ = 0;
};

}  // namespace piggy::link
