// Builds a model from its description. Every number in it is checked here, once, so that the loops
// can trust any entry that any bits lead them to.
#pragma once

#include "decode/armz/instructions.h"
#include "decode/armz/tables.h"
#include "decode/decode.h"

namespace piggy::decode::armz {

struct Scratch {
  uint32_t heads[kMaxSymbols];    // their entries
  uint32_t symbols[kMaxSymbols];  // of one table, each above the length of its code
  Root entry_roots[kRoots];       // the code in which tables are described
  uint32_t entry_list[kMaxEntryCodeEntries];
};

template <class Meter>
class DescriptionReader {
 public:
  DescriptionReader(Mode mode, Model model, Scratch& scratch, Bits& bits, Meter& meter)
      : mode_(mode),
        shape_(shape_of(mode)),
        model_(model),
        scratch_(scratch),
        bits_(bits),
        careful_(bits),
        meter_(meter) {}

  // False if it is corrupt.
  bool read() {
    read_entry_code();
    list_ = reinterpret_cast<uint32_t*>(model_.address + offset_of_lists(mode_));
    list_end_ = list_ + shape_.max_entries;
    for (size_t family = 0; family < kFamilies; ++family) {
      const uint32_t most = shape_.max_tables[family];
      if (most != 0) tables_[family] = careful_.take_below(most) + 1;
    }
    for (size_t family = 0; family < kFamilies; ++family) {
      if (family == kHead) read_heads();
      for (unsigned table = 0; table < tables_[family]; ++table) {
        read_table(static_cast<Family>(family),
                   model_.table(kFirstTable[family] + static_cast<int>(table)));
      }
    }
    if (shape_.op_bits != 0) read_context_map();
    if (shape_.max_tables[kTarget] != 0) {
      read_map(kTarget, model_.target_map(), kTargetContexts, kFirstTable[kTarget]);
    }
    return !careful_.has_failed();
  }

 private:
  static constexpr unsigned kLengthBits = 5;
  static constexpr unsigned kLengths = kMaxCodeBits + 1;

  // Of each length, the number of codes; then the place of the next one.
  using Places = uint32_t[kLengths];

  void read_entry_code() {
    const uint32_t count = careful_.take_gamma(kEntrySymbols) + 1;
    Places places = {};
    for (uint32_t at = 0, symbol = 0; at < count; ++at, ++symbol) {
      symbol += careful_.take_gamma(kEntrySymbols - symbol);
      const uint32_t length = careful_.take_below(kLengths);
      ++places[length];
      scratch_.symbols[at] =
          (symbol / kLengths << kLengthBits | symbol % kLengths) << kLengthBits | length;
    }
    list_ = scratch_.entry_list;
    list_end_ = list_ + kMaxEntryCodeEntries;
    build(scratch_.entry_roots, count, places, [](uint32_t symbol) { return symbol; });
  }

  // Reads `count` rising symbols below `limit`, and gives each to `use` with its code's length.
  template <class Use>
  void read_symbols(uint32_t count, uint32_t limit, Use use) {
    for (uint32_t at = 0, symbol = 0; at < count && !careful_.has_failed(); ++at, ++symbol) {
      const uint32_t window = bits_.peek();
      const Root root = scratch_.entry_roots[window % kRoots];
      const uint32_t entry = model_.list_of(root)[(window & root.control >> 16) >> kRootBits];
      bits_.position += root.control & 0xff;
      const unsigned width = entry >> kLengthBits;
      symbol += (1U << width) - 1 + bits_.take(width);
      if (symbol >= limit) return careful_.fail();
      use(at, symbol, entry % (1 << kLengthBits));
    }
    meter_.count(Event::table_entry, count);
  }

  uint32_t limit_of(Family family) const {
    switch (family) {
      case kLow: return 1U << shape_.low_bits;
      case kMiddle: return 1U << shape_.middle_bits;
      case kDistance: return kDistanceSymbols;
      case kTarget: return kTargetSymbols;
      case kHead: return heads_;
      default: return kListedTargetLimit;
    }
  }

  void read_table(Family family, Root* roots) {
    const uint32_t count = careful_.take_gamma(kMaxSymbols) + 1;
    Places places = {};
    uint32_t* const symbols = scratch_.symbols;
    read_symbols(count, limit_of(family), [&](uint32_t at, uint32_t symbol, uint32_t length) {
      ++places[length];
      symbols[at] = symbol << kLengthBits | length;
    });
    const uint32_t* const heads = scratch_.heads;
    build(roots, count, places, [&](uint32_t symbol) {
      if (family == kHead) return heads[symbol];
      return family == kDistance || family == kTarget ? entry_of_number(family, symbol) : symbol;
    });
  }

  [[gnu::noinline]] uint32_t entry_of_number(Family family, uint32_t symbol) {
    if (family == kDistance) {
      if (symbol == 0) careful_.fail();
      const Number number = number_of(symbol);
      return static_cast<uint32_t>(number.mantissa) << number.raw_bits << 8 | number.raw_bits;
    }
    if (symbol == kSameDisplacement) return ARMZ_SAME;
    if (symbol == kListedTarget) return ARMZ_LISTED;
    if (symbol < kFirstStep) return ARMZ_RECENT | (symbol - kFirstRecentTarget) << ARMZ_AGE_SHIFT;
    const Number step = step_of(symbol - kFirstStep);
    return static_cast<uint32_t>(step.mantissa) << 16 | step.raw_bits;
  }

  // Makes a table of scratch_.symbols.
  template <class EntryOf>
  void build(Root* roots, uint32_t count, Places& places, EntryOf entry_of) {
    if (careful_.has_failed()) return;
    uint32_t* const list = list_;
    Places ends;
    if (!lay_roots(roots, places, ends)) return careful_.fail();
    for (const uint32_t* symbol = scratch_.symbols; count != 0; --count, ++symbol) {
      list[places[*symbol % (1 << kLengthBits)]++] = entry_of(*symbol >> kLengthBits);
    }
    // The last entry of each length fills up its group.
    for (unsigned length = kRootBits + 1; length < kLengths; ++length) {
      for (uint32_t at = places[length]; at < ends[length]; ++at) list[at] = list[at - 1];
    }
  }

  // Turns the counts into places, and takes the table's list. Roots that no code needs repeat the
  // first.
  [[gnu::noinline]] bool lay_roots(Root* roots, Places& places, Places& ends) {
    unsigned taken = 0;
    uint32_t size = 0;
    for (unsigned length = 0; length < kLengths; ++length) {
      const unsigned further = length > kRootBits ? length - kRootBits : 0;
      const unsigned width = kRoots >> (length - further);
      const uint32_t end = size + places[length];
      for (places[length] = size; size < end; size += 1U << further) {
        if (taken + width > kRoots ||
            size + (1U << further) > static_cast<size_t>(list_end_ - list_))
          return false;
        const Root root = {model_.name_of(list_ + size),
                           ((1U << further) - 1) << kRootBits << 16 | length};
        for (const unsigned stop = taken + width; taken < stop; ++taken) {
          roots[reversed_root(taken)] = root;
        }
      }
      ends[length] = size;
    }
    for (; taken < kRoots; ++taken) roots[reversed_root(taken)] = roots[0];
    list_ += size;
    return true;
  }

  void read_heads() {
    heads_ = careful_.take_gamma(kMaxSymbols) + 1;
    read_symbols(
        heads_, kFirstKey + (1U << shape_.key_bits),
        [&](uint32_t at, uint32_t head, uint32_t) { scratch_.heads[at] = read_head(head); });
  }

  uint32_t take_table(Family family) {
    return kFirstTable[family] + careful_.take_below(tables_[family]);
  }
  uint32_t take_next() { return careful_.take_below(tables_[kHead]); }
  uint32_t take_low_table() {
    return shape_.low_bits != 0 ? take_table(kLow) : ARMZ_FIRST_LOW_TABLE;
  }

  [[gnu::noinline]] uint32_t read_head(uint32_t head) {
    if (head < kFirstEscape) {
      const uint32_t kind = head / kLengthClasses;
      if (kind >= shape_.copy_kinds) careful_.fail();
      const uint32_t table = kind == kNewDistance ? take_table(kDistance) : 0;
      return head % kLengthClasses << 24 | table << 12 | kind << 6 |
             (shape_.op_bits == 0 ? take_next() : 0);
    }
    if (head < kFirstKey) {
      const uint32_t op = head - kFirstEscape;
      if (shape_.middle_bits == 0 || op >> shape_.op_bits != 0) return careful_.fail(), 0;
      const uint32_t unit = unit_of_op(mode_, op) | take_table(kMiddle) << middle_shift(mode_);
      return turned(mode_, unit) | ARMZ_ESCAPE << 6 | take_low_table();
    }
    const uint32_t key = head - kFirstKey;
    const uint32_t payload =
        mode_ == Mode::records ? record_of(key) : turned(mode_, unit_of_key(mode_, key));
    if (has_target(mode_, key)) return payload | ARMZ_LINKED << 6;
    const uint32_t low_table = take_low_table();
    return payload | low_table << 6 | take_next();
  }

  static uint32_t record_of(uint32_t key) {
    const auto [mantissa, width] = difference_of(key % kDifferenceClasses);
    const uint32_t low_bits = shape_of(Mode::records).low_bits;
    return static_cast<uint32_t>(mantissa) << 30 |
           (width > low_bits ? width - low_bits : 0) << ARMZ_RECORD_RAW_SHIFT |
           width << ARMZ_RECORD_WIDTH_SHIFT | key / kDifferenceClasses << ARMZ_RECORD_BASE_SHIFT;
  }

  [[gnu::noinline]] void read_map(Family family, uint8_t* map, uint32_t size, int first_table) {
    for (uint32_t at = 0; at < size && !careful_.has_failed();) {
      const uint8_t table = first_table + careful_.take_below(tables_[family]);
      for (const uint32_t end = at + 1 + careful_.take_gamma(size - at); at < end; ++at) {
        map[at] = table;
      }
    }
  }

  // The loops look an instruction up with whatever displacement it has at that moment.
  void read_context_map() {
    uint8_t* const map = model_.context_map();
    read_map(kHead, map, 1U << shape_.op_bits, 0);
    for (uint32_t op = 0; shape_.max_tables[kTarget] != 0 && op >> shape_.op_bits == 0; ++op) {
      const uint32_t word = unit_of_op(mode_, op);
      const Link link = pointer_in(mode_, word).link;
      if (link == Link::none) continue;
      map[op] = map[op_of(mode_, bare(mode_, word))] |
                (link == Link::jump ? ARMZ_JUMPS : ARMZ_KEEPS_TARGET);
    }
  }

  Mode mode_;
  const Shape& shape_;
  Model model_;
  Scratch& scratch_;
  Bits& bits_;
  CarefulBits careful_;
  Meter& meter_;
  uint32_t tables_[kFamilies] = {};
  uint32_t heads_ = 0;
  uint32_t* list_ = nullptr;  // the free room for lists
  uint32_t* list_end_ = nullptr;
};

}  // namespace piggy::decode::armz
