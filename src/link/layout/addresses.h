// What each symbol means under one layout.
#pragma once

#include <cstdint>
#include <string>

#include "link/input/inputs.h"
#include "link/input/redirections.h"
#include "link/input/referent.h"
#include "link/input/symbols.h"
#include "link/layout/layout.h"
#include "link/layout/place/merge.h"

namespace piggy::link {

struct Target {
  enum class Status : uint8_t { present, undefined, gone };

  uint32_t address = 0;  // without the addend and the Thumb bit
  OutputId output = kNone;
  SectionId section = kNone;
  elf::SymbolType type = elf::SymbolType::none;
  bool thumb = false;
  bool weak = false;
  bool is_bare_address = false;  // as in Symbol
  Status status = Status::present;

  bool is_function() const { return type == elf::SymbolType::function && !is_bare_address; }
  uint32_t value() const { return arm::with_state(address, thumb); }
};

class Addresses {
 public:
  Addresses(const Inputs& inputs, const SymbolTable& symbols, const MergedSections& merged,
            const Redirections& redirections, const Layout& layout);

  Relocations relocations_of(SectionId id) const { return redirections_.apply_to(inputs_, id); }

  // In a merged section the addend may choose the piece. The address allows for its being added.
  Target of(SymbolRef symbol, int32_t addend = 0) const;
  // The same, and inlined for the many local symbols that lie in a section as it was.
  Target of_local(FileId file, uint32_t index) const {
    const SectionId section = inputs_.files[file].section_of(index);
    if (!is_placed(section) || merged_.contains(section)) return of({file, index});
    const SymbolEntry& symbol = inputs_.files[file].symbols[index];
    const Position& position = layout_.inputs[section];
    return {position.address + value_of(symbol), position.output, section, type_of(symbol),
            is_thumb(symbol)};
  }
  Target of_global(SymbolId id) const { return of(SymbolRef::global(id)); }
  uint32_t of_section(SectionId id) const { return layout_.inputs[id].address; }
  // The last input section that starts by `address` in the output section of `target`, or kNone.
  SectionId section_at(const Target& target, uint32_t address) const;

  // Where the block of thread-local variables starts, and where the thread pointer would be.
  uint32_t tls_start() const { return tls_start_; }
  uint32_t thread_pointer() const { return thread_pointer_; }

  // Whether an output has no such symbol, and so must refer to its section and an offset.
  bool stands_for_a_section(SymbolRef symbol) const;

  // For a message.
  std::string name_of(SymbolRef symbol) const;
  SymbolRef identity_of(SymbolRef symbol) const {
    return link::identity_of(inputs_, symbols_, symbol);
  }

  const Inputs& inputs() const { return inputs_; }
  const SymbolTable& symbols() const { return symbols_; }
  const Layout& layout() const { return layout_; }

 private:
  // Then it is live, and its large record need not be fetched from memory.
  bool is_placed(SectionId id) const {
    return id < layout_.inputs.size() && layout_.inputs[id].output != kNone;
  }
  SectionOffset home_of_local(const Referent& local, int32_t addend) const;

  const Inputs& inputs_;
  const SymbolTable& symbols_;
  const MergedSections& merged_;
  const Redirections& redirections_;
  const Layout& layout_;
  uint32_t tls_start_ = 0;
  uint32_t thread_pointer_ = 0;
};

}  // namespace piggy::link
