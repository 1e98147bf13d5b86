// The global offset table: the addresses that position-independent code loads from memory.
//
// Offsets count from the start of the output section that holds .got, as they do with GNU ld.
// Start-up code that moves a program adds the distance to each entry.
#pragma once

#include <map>
#include <vector>

#include "link/arm/abi/options.h"
#include "link/arm/abi/relocations.h"
#include "link/layout/maker.h"

namespace piggy::link::arm {

// What R_ARM_TARGET1 and R_ARM_TARGET2 mean in this link; any other formula as it is.
Formula formula_of(const RelocationType& type, const Options& options);

class Got : public Maker {
 public:
  explicit Got(const Options& options) : options_(options) {}

  // Adds .got and .got.plt, if an object may need them. Call it before sections are matched.
  Edits create(const Inputs& inputs, SymbolTable& symbols);
  // Drops them if no live section does.
  Edits drop_if_unused(const Inputs& inputs) const;

  Changes resize(const View& view, Diagnostics& diagnostics) override;
  void write(const View& view, Made& made) const override;

  // kNone if there is none.
  SectionId table() const { return table_; }
  // The entries that hold an address, by their offsets.
  std::map<uint32_t, SymbolRef> addresses() const;

  uint32_t origin(const Addresses& addresses) const;
  uint32_t entry_address(const Addresses& addresses, Formula formula, SymbolRef symbol) const;

 private:
  enum class Kind : uint8_t { address, thread_offset, module_and_offset, module };
  struct Entry {
    SymbolRef symbol;
    uint32_t offset = 0;
  };
  using Key = std::pair<Kind, SymbolRef>;

  static Key key_of(const Addresses& addresses, Formula formula, SymbolRef symbol);
  void require_table(const Inputs& inputs, SectionId user) const;

  Options options_;
  SectionId table_ = kNone;
  SectionId header_ = kNone;
  bool header_is_wanted_ = false;
  std::map<Key, Entry> entries_;
};

}  // namespace piggy::link::arm
