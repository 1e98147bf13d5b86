// Tables and structures. A literal is a word's difference from one shortly before it, most often
// the same field of the last record. Each head is the context of the next, so the tables learn the
// layout of a record, and nothing has to look for its size or for the bounds of an array.
#include "compress/armz/view.h"

namespace piggy::compress::armz {
namespace {

constexpr unsigned kLowBits = shape_of(Mode::records).low_bits;

struct RecordCoder {
  static constexpr Mode kMode = Mode::records;
  static constexpr bool kCodesInCopies = false;

  const uint32_t* words;
  const Prices& low_prices;

  const uint32_t* units() const { return words; }

  Coded difference(size_t index, uint32_t base, uint32_t last_distance) const {
    if (base == format::kNoBase) return code_difference(words[index]);
    const size_t back =
        base == format::kLastDistanceBase ? last_distance : base - format::kFirstNearBase + 1;
    return code_difference(words[index] - words[index - back]);
  }

  static Coded low_field(const Coded& difference) {
    return {low_bits_of(difference.raw, kLowBits),
            std::max(difference.raw_bits, kLowBits) - kLowBits, difference.raw >> kLowBits};
  }

  Literal cheapest_literal(size_t index, const uint16_t* head_prices,
                           uint32_t last_distance) const {
    Literal best = {0, UINT32_MAX};
    const uint32_t bases = words[index] == 0 ? 1 : format::kBases;
    for (uint32_t base = 0; base < bases; ++base) {
      const Coded coded = difference(index, base, last_distance);
      const uint32_t head = format::kFirstEscape + base * format::kDifferenceClasses + coded.symbol;
      const Coded low = low_field(coded);
      Cost cost = head_prices[head] + low.raw_bits * kBit;
      if (cost >= best.cost) continue;
      cost += low_prices.in(head)[low.symbol];
      if (cost < best.cost) best = {head, cost};
    }
    return best;
  }

  void emit_literal(size_t index, uint32_t head, uint32_t context, uint32_t last_distance,
                    Items& items) const {
    const uint32_t base = (head - format::kFirstEscape) / format::kDifferenceClasses;
    items.push_back(plain(head).item(format::kHead, context));
    items.push_back(low_field(difference(index, base, last_distance)).item(format::kLow, head));
  }

  static uint32_t context_after(size_t, uint32_t head) { return head; }
};

class RecordMode : public View {
 public:
  RecordMode(ByteView input, const Spans& spans, unsigned threads)
      : View(Mode::records),
        words_(units_of<uint32_t>(input)),
        matches_(std::span<const uint32_t>(words_), spans, threads) {
    for (uint32_t key = 0; key < format::kBases * format::kDifferenceClasses; ++key) {
      alphabets_.heads.push_back(format::kFirstKey + key);
    }
  }

  PriceList first_prices() const override {
    std::vector<uint16_t> heads(format::kFirstEscape);
    for (uint32_t base = 0; base < format::kBases; ++base) {
      for (uint32_t symbol = 0; symbol < format::kDifferenceClasses; ++symbol) {
        // The low field's guess is the same for all, so its bits are counted here.
        const uint32_t low_bits = std::min(format::difference_of(symbol).raw_bits, kLowBits);
        heads.push_back(low_bits * kBit * 3 / 4 + log2_cost(base + 1));
      }
    }
    return guess_prices(std::move(heads));
  }

  Parse parse(Span block, const PriceList& prices) const override {
    RecordCoder coder = {words_.data(), prices[format::kLow]};
    return Parser(coder, alphabets_, prices, block).parse(matches_.at(block.start));
  }

 private:
  std::vector<uint32_t> words_;
  Matches matches_;
};

}  // namespace

std::unique_ptr<View> view_records(ByteView input, const Spans& spans, unsigned threads) {
  return std::make_unique<RecordMode>(input, spans, threads);
}

}  // namespace piggy::compress::armz
