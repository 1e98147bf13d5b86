// Instructions. A literal's head is its op and registers where those are common together, and else
// an escape with the op alone. Copies compare calls by their targets and jumps without theirs, so
// they run on through both.
#include "compress/armz/targets.h"
#include "compress/armz/view.h"
#include "decode/armz/instructions.h"

namespace piggy::compress::armz {
namespace {

using format::Link;
using format::Pointer;

constexpr uint16_t kUnlisted = UINT16_MAX;
// Rarer keys would not pay for their entries.
constexpr size_t kMostKeys = 1000;
constexpr uint32_t kLeastKeyUses = 32;

template <Mode kMode>
struct Fields {
  static constexpr format::Shape kShape = shape_of(kMode);

  explicit Fields(uint32_t unit)
      : op(op_of(kMode, unit)),
        middle(low_bits_of(unit >> middle_shift(kMode), kShape.middle_bits)),
        low(low_bits_of(unit >> low_shift(kMode), kShape.low_bits)) {}

  uint32_t key() const { return op << kShape.middle_bits | middle; }

  uint32_t op, middle, low;
};

template <Mode kCode>
class CodeMode : public View {
 public:
  using Unit = std::conditional_t<kCode == Mode::thumb, uint16_t, uint32_t>;
  static constexpr format::Shape kShape = shape_of(kCode);

  CodeMode(ByteView input, const Spans& spans, unsigned threads)
      : View(kCode),
        units_(units_of<Unit>(input)),
        comparable_(make_comparable()),
        matches_(std::span<const Unit>(comparable_), spans, threads) {
    list_heads(spans);
    if constexpr (kCode != Mode::thumb) list_targets(units_, spans, alphabets_);
  }

  PriceList first_prices() const override { return guess_prices(first_head_prices_); }

  Parse parse(Span block, const PriceList& prices) const override {
    Coder coder(*this, prices, block);
    return Parser(coder, alphabets_, prices, block).parse(matches_.at(block.start));
  }

 private:
  class Coder;

  std::vector<Unit> make_comparable() const {
    std::vector<Unit> comparable = units_;
    for (size_t index = 0; index < units_.size(); ++index) {
      const Pointer pointer = pointer_in(kCode, units_[index]);
      if (pointer.link == Link::none) continue;
      comparable[index] = pointer.with_displacement(
          units_[index], pointer.link == Link::jump ? 0 : pointer.target(units_[index], index));
    }
    return comparable;
  }

  void list_heads(const Spans& spans) {
    std::vector<uint32_t> times(1 << kShape.key_bits), op_times(1 << kShape.op_bits);
    for_each_index(spans, sizeof(Unit), [&](size_t index) {
      const Fields<kCode> fields(bare(kCode, units_[index]));
      ++times[fields.key()], ++op_times[fields.op];
    });
    const Cost whole = log2_cost(size_of(spans) / sizeof(Unit));
    first_head_prices_.resize(format::kFirstEscape);
    const auto add = [&](uint32_t value, Cost price) {
      alphabets_.heads.push_back(value);
      first_head_prices_.push_back(price);
      return alphabets_.heads.size() - 1;
    };
    escape_of_op_.resize(op_times.size());
    for (uint32_t op = 0; op < op_times.size(); ++op) {
      if (op_times[op] != 0) {
        escape_of_op_[op] =
            add(format::kFirstEscape + op, whole - log2_cost(op_times[op]) + 2 * kBit);
      }
    }
    std::vector<Count> keys;
    for (uint32_t key = 0; key < times.size(); ++key) {
      if (times[key] != 0) keys.push_back({key, times[key]});
    }
    head_of_key_.assign(times.size(), kUnlisted);
    for (const uint32_t key :
         commonest(keys, kLeastKeyUses,
                   std::min<size_t>(kMostKeys, format::kMaxSymbols - alphabets_.heads.size()))) {
      head_of_key_[key] = add(format::kFirstKey + key, whole - log2_cost(times[key]));
    }
  }

  std::vector<Unit> units_;
  std::vector<Unit> comparable_;
  Matches matches_;
  std::vector<uint16_t> escape_of_op_, head_of_key_, first_head_prices_;
};

template <Mode kCode>
class CodeMode<kCode>::Coder {
 public:
  static constexpr Mode kMode = kCode;
  static constexpr bool kCodesInCopies = kShape.max_tables[format::kTarget] != 0;

  Coder(const CodeMode& view, const PriceList& prices, Span block) : view_(view), prices_(prices) {
    if constexpr (kCodesInCopies) targets_ = Targets(view.units_, block, view.alphabets_, prices);
  }

  const Unit* units() const { return view_.comparable_.data(); }

  Literal cheapest_literal(size_t index, const uint16_t* head_prices, uint32_t) const {
    const Fields<kCode> fields(bare(kCode, view_.units_[index]));
    const auto low_price = [&](uint32_t head) -> Cost {
      return kShape.low_bits != 0 ? prices_[format::kLow].in(head)[fields.low] : 0;
    };
    const uint32_t escape = view_.escape_of_op_[fields.op];
    Literal best = {escape, head_prices[escape] +
                                prices_[format::kMiddle].in(escape)[fields.middle] +
                                low_price(escape) + cost_of_cycles(kEscapeCycles)};
    const bool is_linked = has_link(index);
    if (const uint32_t head = view_.head_of_key_[fields.key()];
        head != kUnlisted && (!is_linked || fields.low == 0)) {
      const Cost cost = head_prices[head] + (!is_linked ? low_price(head) : 0);
      if (cost <= best.cost) best = {head, cost};
    }
    if (is_linked) best.cost += targets_.price_in_literal(index);
    return best;
  }

  void emit_literal(size_t index, uint32_t head, uint32_t context, uint32_t, Items& items) const {
    const Fields<kCode> fields(bare(kCode, view_.units_[index]));
    const bool is_linked = has_link(index);
    items.push_back(plain(head).item(format::kHead, context));
    if (!is_key(head)) items.push_back(plain(fields.middle).item(format::kMiddle, head));
    if (kShape.low_bits != 0 && (!is_linked || !is_key(head))) {
      items.push_back(plain(fields.low).item(format::kLow, head));
    }
    if (is_linked) targets_.emit_in_literal(index, items);
  }

  uint32_t context_after(size_t index, uint32_t head) const {
    if (is_key(head) && !has_link(index)) return head;
    return view_.alphabets_.op_context(op_of(kCode, bare(kCode, view_.units_[index])));
  }

  Cost price_in_copy(size_t index, uint32_t distance) const {
    return targets_.price_in_copy(index, distance);
  }

  void emit_in_copy(size_t index, uint32_t distance, Items& items) const {
    targets_.emit_in_copy(index, distance, items);
  }

 private:
  static constexpr uint32_t kEscapeCycles = 36;

  bool is_key(uint32_t head) const { return view_.alphabets_.heads[head] >= format::kFirstKey; }
  bool has_link(size_t index) const { return kCodesInCopies && targets_.has_link(index); }

  const CodeMode& view_;
  const PriceList& prices_;
  Targets targets_;
};

}  // namespace

std::unique_ptr<View> view_code(Mode mode, ByteView input, const Spans& spans, unsigned threads) {
  if (mode == Mode::thumb) return std::make_unique<CodeMode<Mode::thumb>>(input, spans, threads);
  if (mode == Mode::arm64) return std::make_unique<CodeMode<Mode::arm64>>(input, spans, threads);
  return std::make_unique<CodeMode<Mode::arm>>(input, spans, threads);
}

}  // namespace piggy::compress::armz
