#include "compress/armz/view.h"

#include <numeric>

namespace piggy::compress::armz {

View::View(Mode mode) : alphabets_{mode, std::vector<uint32_t>(format::kFirstEscape)} {
  std::iota(alphabets_.heads.begin(), alphabets_.heads.end(), 0);
}

// The prices of the copies among `head_prices` are set here.
PriceList View::guess_prices(std::vector<uint16_t> head_prices) const {
  for (uint32_t head = 0; head < format::kFirstEscape; ++head) {
    const uint32_t length = head % format::kLengthClasses;
    head_prices[head] = 3 * kBit + log2_cost(length == 0 ? format::kLengthClasses : length);
  }
  PriceList prices;
  prices[format::kHead] = Prices(alphabets_.contexts(format::kHead), std::move(head_prices));
  for (const Family family : {format::kLow, format::kMiddle, format::kDistance, format::kTarget,
                              format::kCallee, format::kPage}) {
    const bool is_listed = family == format::kCallee || family == format::kPage;
    std::vector<uint16_t> flat(alphabets_.symbols(family), (is_listed ? 9 : 5) * kBit);
    if (family == format::kTarget && !flat.empty()) {
      std::fill(flat.begin() + format::kFirstStep, flat.end(), 7 * kBit);
      flat[format::kSameDisplacement] = flat[format::kListedTarget] = 2 * kBit;
    }
    prices[family] = Prices(alphabets_.contexts(family), std::move(flat));
  }
  return prices;
}

}  // namespace piggy::compress::armz
