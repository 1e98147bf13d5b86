// The input as one mode sees it: its units, their matches, and the symbols that it may need.
#pragma once

#include <memory>

#include "base/bytes.h"
#include "compress/armz/parser.h"

namespace piggy::compress::armz {

class View {
 public:
  virtual ~View() = default;

  const Alphabets& alphabets() const { return alphabets_; }
  // Guesses, for the first pass.
  virtual PriceList first_prices() const = 0;
  // The block lies in one of the view's spans. May be called from any thread.
  virtual Parse parse(Span block, const PriceList& prices) const = 0;

 protected:
  // With the copies as its first heads.
  explicit View(Mode mode);
  PriceList guess_prices(std::vector<uint16_t> head_prices) const;

  Alphabets alphabets_;
};

// The input must outlive the view. A copy's source lies in `spans` too.
std::unique_ptr<View> view_bytes(ByteView input, const Spans& spans, unsigned threads);
std::unique_ptr<View> view_records(ByteView input, const Spans& spans, unsigned threads);
std::unique_ptr<View> view_code(Mode mode, ByteView input, const Spans& spans, unsigned threads);

// Whole units only.
template <class Unit>
std::vector<Unit> units_of(ByteView input) {
  std::vector<Unit> units(input.size() / sizeof(Unit));
  std::copy_n(input.data(), units.size() * sizeof(Unit), reinterpret_cast<uint8_t*>(units.data()));
  return units;
}

}  // namespace piggy::compress::armz
