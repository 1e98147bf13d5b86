// The targets of calls, jumps and pages, in ARM and arm64 code. Indexes count words.
#pragma once

#include "compress/armz/codes/numbers.h"
#include "compress/armz/span.h"
#include "decode/armz/instructions.h"

namespace piggy::compress::armz {

// Fills in the callees and the pages that may be worth an entry.
void list_targets(std::span<const uint32_t> words, const Spans& spans, Alphabets& alphabets);

// Those of one block. The recent jumps are the same in any parse, so the best symbol for each
// target is chosen before it.
class Targets {
 public:
  Targets() = default;
  Targets(std::span<const uint32_t> words, Span block, const Alphabets& alphabets,
          const PriceList& prices);

  bool has_link(size_t index) const { return at(index).link != format::Link::none; }

  Cost price_in_literal(size_t index) const { return at(index).in_literal.cost; }
  void emit_in_literal(size_t index, Items& items) const;

  // These two take any word, and do nothing unless it is a jump.
  Cost price_in_copy(size_t index, uint32_t distance) const {
    return at(index).link == format::Link::jump ? choice_in_copy(index, distance).cost : 0;
  }
  void emit_in_copy(size_t index, uint32_t distance, Items& items) const;

 private:
  struct Choice {
    Coded coded = {};
    Cost cost = UINT32_MAX;
  };

  struct Target {
    format::Link link = format::Link::none;
    uint16_t context = 0;
    uint16_t listed = 0;  // its place among the callees or the pages
    Choice in_literal, in_copy, as_in_source;
  };

  const Target& at(size_t index) const { return targets_[numbers_[index - first_]]; }

  const Choice& choice_in_copy(size_t index, uint32_t distance) const {
    const Target& target = at(index);
    const bool is_same = words_[index] == words_[index - distance];
    return is_same && target.as_in_source.cost < target.in_copy.cost ? target.as_in_source
                                                                     : target.in_copy;
  }

  Target choose(size_t index, std::span<const uint32_t> recent, const Alphabets& alphabets,
                const PriceList& prices) const;
  static void emit(const Target& target, const Choice& choice, uint32_t context, Items& items);

  std::span<const uint32_t> words_;
  size_t first_ = 0;
  std::vector<uint16_t> numbers_;  // for each word of the block; 0 if it has no link
  std::vector<Target> targets_;
};

}  // namespace piggy::compress::armz
