// A place in a section that takes a value from a symbol.
#pragma once

#include <compare>
#include <span>

#include "base/bytes.h"
#include "elf/format.h"
#include "link/arm/abi/relocations.h"
#include "link/input/ids.h"

namespace piggy::link {

// A symbol as one file names it or, without a file, the global symbol with that id.
struct SymbolRef {
  FileId file = kNone;
  uint32_t index = 0;

  static SymbolRef global(SymbolId id) { return {kNone, id}; }

  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the 0 that a comparison is tested against
  friend auto operator<=>(const SymbolRef&, const SymbolRef&) = default;
};

struct Relocation {
  uint32_t offset = 0;
  uint8_t type = 0;
  SymbolRef symbol = {};
  int32_t addend = 0;  // whatever the place holds
};

// As an object file stores one, with the addend in the place.
using RelocationRecord = elf::RelocationEntry<elf::Little32>;

// Those of a section. A link has millions, so a file's records are decoded as they are visited.
class Relocations {
 public:
  class Iterator;

  Relocations() = default;
  explicit Relocations(std::span<const Relocation> list) : list_(list.data()), size_(list.size()) {}
  Relocations(std::span<const RelocationRecord> records, ByteView content, FileId file)
      : records_(records.data()), size_(records.size()), content_(content), file_(file) {}

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Iterator begin() const;
  Iterator end() const;

  Relocation operator[](size_t index) const {
    if (list_ != nullptr) return list_[index];
    const RelocationRecord& record = records_[index];
    return {record.offset,
            record.type(),
            {file_, record.symbol()},
            arm::read_addend(record.type(), content_.data(), content_.size(), record.offset)};
  }

  Relocations slice(size_t first, size_t count) const {
    Relocations part = *this;
    if (list_ != nullptr) part.list_ += first;
    if (records_ != nullptr) part.records_ += first;
    part.size_ = count;
    return part;
  }
  Relocations from(size_t first) const { return slice(first, size_ - first); }

 private:
  const Relocation* list_ = nullptr;
  const RelocationRecord* records_ = nullptr;
  size_t size_ = 0;
  ByteView content_;
  FileId file_ = kNone;
};

class Relocations::Iterator {
 public:
  Iterator(const Relocations& all, size_t index) : all_(&all), index_(index) {}

  Relocation operator*() const { return (*all_)[index_]; }
  void operator++() { ++index_; }
  bool operator==(const Iterator&) const = default;

 private:
  const Relocations* all_;
  size_t index_;
};

inline Relocations::Iterator Relocations::begin() const { return {*this, 0}; }
inline Relocations::Iterator Relocations::end() const { return {*this, size_}; }

}  // namespace piggy::link
