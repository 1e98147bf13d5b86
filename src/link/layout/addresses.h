// What each symbol means under one layout.
#pragma once

#include <cstdint>
#include <string>

#include "link/input/inputs.h"
#include "link/input/symbols.h"
#include "link/layout/layout.h"
#include "link/layout/place/merge.h"

namespace piggy::link {

// A symbol as one file names it.
struct SymbolRef {
  FileId file = kNone;
  uint32_t index = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the 0 that a comparison is tested against
  friend auto operator<=>(const SymbolRef&, const SymbolRef&) = default;
};

// Equal for all references to the same symbol. It is good only for comparing.
inline SymbolRef identity_of(const Inputs& inputs, SymbolRef symbol) {
  const SymbolId global = inputs.files[symbol.file].global_at(symbol.index);
  return global == kNone ? symbol : SymbolRef{kNone, global};
}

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

  uint32_t value() const { return address | (thumb ? 1 : 0); }
};

class Addresses {
 public:
  Addresses(const Inputs& inputs, const SymbolTable& symbols, const MergedSections& merged,
            const Layout& layout);

  // In a merged section the addend may choose the piece. The address allows for its being added.
  Target of(SymbolRef symbol, int32_t addend = 0) const;
  Target of_global(SymbolId id) const;
  uint32_t of_section(SectionId id) const { return layout_.inputs[id].address; }
  // The last input section that starts by `address` in the output section of `target`, or kNone.
  SectionId section_at(const Target& target, uint32_t address) const;

  // Where the block of thread-local variables starts, and where the thread pointer would be.
  uint32_t tls_start() const { return tls_start_; }
  uint32_t thread_pointer() const { return thread_pointer_; }

  // For a message.
  std::string name_of(SymbolRef symbol) const;

  const Inputs& inputs() const { return inputs_; }
  const SymbolTable& symbols() const { return symbols_; }
  const Layout& layout() const { return layout_; }

 private:
  void place(Target& target, SectionOffset place) const;

  const Inputs& inputs_;
  const SymbolTable& symbols_;
  const MergedSections& merged_;
  const Layout& layout_;
  uint32_t tls_start_ = 0;
  uint32_t thread_pointer_ = 0;
};

}  // namespace piggy::link
