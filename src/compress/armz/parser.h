// The cheapest way to code a block at given prices, as the shortest path through its units. Each
// unit keeps only its best arrival, with the context and the distance that it brings.
//
// A Coder knows one mode's literals, in one block. Indexes count units from the input's start.
//
//   static constexpr Mode kMode;
//   const Unit* units();                  // the whole input, as copies compare it
//   Literal cheapest_literal(index, const uint16_t* head_prices, last_distance);
//   void emit_literal(index, head, context, last_distance, Items&);
//   uint32_t context_after(index, head);  // for the unit after the one at `index`
//   static constexpr bool kCodesInCopies;  // whether it has these two:
//   Cost price_in_copy(index, distance);  // of what a copied unit has coded beside it
//   void emit_in_copy(index, distance, Items&);
#pragma once

#include "compress/armz/codes/numbers.h"
#include "compress/armz/matches.h"

namespace piggy::compress::armz {

struct Literal {
  uint32_t head;
  Cost cost;
};

struct Parse {
  Items items;
  std::vector<Cost> costs;  // of each piece of kPieceSize bytes
};

template <class Coder>
class Parser {
 public:
  Parser(Coder& coder, const Alphabets& alphabets, const PriceList& prices, Span block)
      : coder_(coder),
        prices_(prices),
        first_(block.start / kUnit),
        nodes_(block.size() / kUnit + 1) {
    nodes_[0] = {
        .cost = 0, .distance = 1, .context = static_cast<uint16_t>(alphabets.start_context())};
  }

  Parse parse(const Candidates* candidates) {
    for (size_t at = 0; at < size();) {
      if (at != 0) nodes_[at].context = coder_.context_after(first_ + at - 1, nodes_[at].head);
      const Node& node = nodes_[at];
      heads_ = prices_[format::kHead].in(node.context);
      const Literal literal = coder_.cheapest_literal(first_ + at, heads_, node.distance);
      arrive(at + 1, node.cost + literal.cost + cost_of_cycles(kLiteralCycles), literal.head, 1,
             node.distance);
      const size_t longest = try_copies(at, candidates[at]);
      // Nothing is gained by weighing the inside of a long copy.
      at += longest >= kLongMatch ? longest : 1;
    }
    return trace_back();
  }

 private:
  static constexpr format::Shape kShape = shape_of(Coder::kMode);
  static constexpr size_t kUnit = kShape.unit;
  static constexpr uint32_t kLiteralCycles = kUnit == 1 ? 18 : 36;
  static constexpr uint32_t kCopyCycles = 40;
  static constexpr uint32_t kDistanceCycles = 20;

  struct Node {
    Cost cost = UINT32_MAX;
    uint32_t length = 0;
    uint32_t distance = 0;  // the last
    uint16_t head = 0;
    uint16_t context = 0;
  };

  size_t size() const { return nodes_.size() - 1; }
  static bool is_copy(const Node& node) { return node.head < format::kFirstEscape; }
  static format::CopyKind kind_of(const Node& node) {
    return static_cast<format::CopyKind>(node.head / format::kLengthClasses);
  }

  void arrive(size_t at, Cost cost, uint32_t head, uint32_t length, uint32_t distance) {
    if (cost < nodes_[at].cost) nodes_[at] = {cost, length, distance, static_cast<uint16_t>(head)};
  }

  // The decoder's wait for the source: in L1, in L2, or ever more likely in RAM.
  static Cost price_of_reach(size_t distance) {
    const size_t bytes = distance * kUnit;
    if (bytes < (4 << 10)) return 0;
    if (bytes < (32 << 10)) return cost_of_cycles(10);
    return cost_of_cycles(bytes < (64 << 10) ? 40 : bytes < (128 << 10) ? 80 : 110);
  }

  size_t length_of_match(size_t at, size_t distance, size_t known) const {
    const auto* const here = coder_.units() + first_ + at;
    size_t length = known;
    while (at + length < size() && here[length] == (here - distance)[length]) ++length;
    return length;
  }

  // Offers each length from `shortest` to `longest`. A long copy is taken whole or not at all.
  void offer(size_t at, format::CopyKind kind, uint32_t distance, size_t shortest, size_t longest) {
    Cost cost = nodes_[at].cost + cost_of_cycles(kCopyCycles);
    Coded coded = {};
    if (kind == format::kNewDistance) {
      coded = code_number(distance);
      cost += coded.raw_bits * kBit + price_of_reach(distance) + cost_of_cycles(kDistanceCycles);
    }
    if (longest >= kLongMatch) shortest = longest;
    for (size_t length = Coder::kCodesInCopies ? 1 : shortest; length <= longest; ++length) {
      if constexpr (Coder::kCodesInCopies) {
        cost += coder_.price_in_copy(first_ + at + length - 1, distance);
        if (length < shortest) continue;
      }
      const Coded head = code_copy(kind, length);
      Cost total = cost + heads_[head.symbol] + head.raw_bits * kBit;
      if (kind == format::kNewDistance) {
        total += prices_[format::kDistance].in(head.symbol)[coded.symbol];
      }
      arrive(at + length, total, head.symbol, length, distance);
    }
  }

  // Returns the longest length.
  size_t try_copies(size_t at, const Candidates& candidates) {
    size_t longest = 0;
    const auto try_copy = [&](format::CopyKind kind, uint32_t distance, size_t shortest,
                              size_t length) {
      if (length < shortest) return;
      offer(at, kind, distance, shortest, length);
      longest = std::max(longest, length);
    };
    const uint32_t last = nodes_[at].distance;
    if (last <= first_ + at) try_copy(format::kLastDistance, last, 1, length_of_match(at, last, 0));
    if constexpr (format::kZeros < kShape.copy_kinds) {
      size_t zeros = 0;
      while (at + zeros < size() && coder_.units()[first_ + at + zeros] == 0) ++zeros;
      try_copy(format::kZeros, last, 1, zeros);
    }
    size_t shortest = kUnit == 1 ? 2 : 1;
    for (const Match match : candidates) {
      if (match.length == 0) break;
      size_t length = std::min<size_t>(match.length, size() - at);
      if (length == kLongMatch) length = length_of_match(at, match.distance, length);
      try_copy(format::kNewDistance, match.distance, shortest, length);
      // Of two sources for the same length, the further one may have the right displacements.
      shortest = Coder::kCodesInCopies ? std::max<size_t>(length, 2) - 1 : length + 1;
    }
    return longest;
  }

  Parse trace_back() {
    std::vector<uint32_t> ends;
    for (size_t at = size(); at != 0; at -= nodes_[at].length) ends.push_back(at);
    Parse parse = {.costs = std::vector<Cost>((size() * kUnit + kPieceSize - 1) / kPieceSize)};
    size_t at = 0;
    for (auto end = ends.rbegin(); end != ends.rend(); at = *end++) {
      emit(at, nodes_[at], nodes_[*end], parse.items);
      share_out(nodes_[*end].cost - nodes_[at].cost, at * kUnit, *end * kUnit, parse.costs);
    }
    parse.items.shrink_to_fit();
    return parse;
  }

  void emit(size_t at, const Node& from, const Node& to, Items& items) {
    if (!is_copy(to)) {
      return coder_.emit_literal(first_ + at, to.head, from.context, from.distance, items);
    }
    items.push_back(code_copy(kind_of(to), to.length).item(format::kHead, from.context));
    if (kind_of(to) == format::kNewDistance) {
      items.push_back(code_number(to.distance).item(format::kDistance, to.head));
    }
    if constexpr (Coder::kCodesInCopies) {
      for (size_t unit = 0; unit < to.length; ++unit) {
        coder_.emit_in_copy(first_ + at + unit, to.distance, items);
      }
    }
  }

  static void share_out(uint64_t cost, size_t start, size_t end, std::vector<Cost>& costs) {
    for (size_t at = start; at < end;) {
      const size_t stop = std::min(end, at - at % kPieceSize + kPieceSize);
      costs[at / kPieceSize] +=
          stop - at == end - start ? cost : cost * (stop - at) / (end - start);
      at = stop;
    }
  }

  Coder& coder_;
  const PriceList& prices_;
  size_t first_;
  std::vector<Node> nodes_;
  const uint16_t* heads_ = nullptr;  // their prices at the node that is being left
};

}  // namespace piggy::compress::armz
