// What a script's expressions come to before any address is known: numbers, DEFINED, regions,
// and symbols that are assigned such values. That tells which branch of a `?:` counts, and so which
// symbols the script wants.
#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "link/layout/place/script_symbols.h"
#include "script/evaluate.h"

namespace piggy::link {

// A position is the number of assignments that come earlier in the script.
class Foresight : private script::Environment {
 public:
  Foresight(const script::Script& script, const SymbolTable& symbols,
            const ScriptSymbols& script_symbols)
      : script_(script),
        symbols_(symbols),
        script_symbols_(script_symbols),
        is_reordered_(script.has_insert()) {}

  std::optional<uint64_t> value_of(const script::Expression& expression, uint32_t position);
  void assign(SymbolId symbol, uint32_t position, std::optional<uint64_t> value) {
    values_[symbol][position] = value;
  }

 private:
  std::optional<script::Value> look_up(const script::Expression& leaf) override;
  std::optional<script::Value> region_value(const script::Expression& leaf);
  uint64_t start_of(uint32_t) const override { return 0; }
  void complain(script::Location, const std::string&) override {}
  script::DataSegment& data_segment() override { return unused_; }

  const script::Script& script_;
  const SymbolTable& symbols_;
  const ScriptSymbols& script_symbols_;
  const bool is_reordered_;
  std::unordered_map<SymbolId, std::map<uint32_t, std::optional<uint64_t>>> values_;
  uint32_t position_ = 0;
  bool is_in_region_ = false;
  script::DataSegment unused_;
};

}  // namespace piggy::link
