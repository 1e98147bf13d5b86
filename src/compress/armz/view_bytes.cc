// Text, and whatever else has no words in it. A literal is a byte, in the context of the last.
#include "compress/armz/view.h"

namespace piggy::compress::armz {
namespace {

struct ByteCoder {
  static constexpr Mode kMode = Mode::bytes;
  static constexpr bool kCodesInCopies = false;

  const uint8_t* bytes;
  const Alphabets& alphabets;

  const uint8_t* units() const { return bytes; }

  Literal cheapest_literal(size_t index, const uint16_t* head_prices, uint32_t) const {
    const uint32_t head = format::kFirstEscape + bytes[index];
    return {head, head_prices[head]};
  }

  static void emit_literal(size_t, uint32_t head, uint32_t context, uint32_t, Items& items) {
    items.push_back(plain(head).item(format::kHead, context));
  }

  uint32_t context_after(size_t index, uint32_t head) const {
    return head < format::kFirstEscape ? alphabets.op_context(bytes[index]) : head;
  }
};

class ByteMode : public View {
 public:
  ByteMode(ByteView input, const Spans& spans, unsigned threads)
      : View(Mode::bytes),
        input_(input),
        matches_(std::span(input.data(), input.size()), spans, threads) {
    for (uint32_t byte = 0; byte < 256; ++byte) {
      alphabets_.heads.push_back(format::kFirstKey + byte);
    }
  }

  PriceList first_prices() const override {
    return guess_prices(std::vector<uint16_t>(alphabets_.heads.size(), 6 * kBit));
  }

  Parse parse(Span block, const PriceList& prices) const override {
    ByteCoder coder = {input_.data(), alphabets_};
    return Parser(coder, alphabets_, prices, block).parse(matches_.at(block.start));
  }

 private:
  ByteView input_;
  Matches matches_;
};

}  // namespace

std::unique_ptr<View> view_bytes(ByteView input, const Spans& spans, unsigned threads) {
  return std::make_unique<ByteMode>(input, spans, threads);
}

}  // namespace piggy::compress::armz
