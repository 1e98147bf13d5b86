#include "compress/armz/codes/model.h"

#include <algorithm>
#include <numeric>

#include "base/parallel.h"

namespace piggy::compress::armz {
namespace {

std::vector<Histogram> count_family(const Alphabets& alphabets, Family family,
                                    std::span<const Items> parse) {
  const auto for_each_item = [&](auto each) {
    for (const Items& items : parse) {
      for (const Item& item : items) {
        if (item.family == family) each(item);
      }
    }
  };
  std::vector<Histogram> histograms(alphabets.contexts(family));
  std::vector<uint32_t> ends(histograms.size() + 1);
  for_each_item([&](const Item& item) { ++ends[item.context + 1]; });
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<uint16_t> symbols(ends.back());
  for_each_item([&](const Item& item) { symbols[ends[item.context]++] = item.symbol; });

  std::vector<uint32_t> times(alphabets.symbols(family));
  for (size_t context = 0, at = 0; context < histograms.size(); ++context) {
    Histogram& histogram = histograms[context];
    for (; at < ends[context]; ++at) {
      if (times[symbols[at]]++ == 0) histogram.push_back({symbols[at], 0});
    }
    std::ranges::sort(histogram, {}, &Count::symbol);
    for (Count& count : histogram) count.times = std::exchange(times[count.symbol], 0);
  }
  return histograms;
}

// Twice as many for code would save about 1% of its size, and cost a tenth more cycles in misses.
size_t most_tables(Mode mode, Family family) {
  const size_t allowed = shape_of(mode).max_tables[family];
  if (mode < Mode::arm || (family != format::kHead && family != format::kLow)) return allowed;
  return std::min<size_t>(allowed, family == format::kHead ? 20 : 16);
}

// A block starts with the first table.
void put_first(uint8_t table, Clusters& clusters) {
  if (table == 0) return;
  std::swap(clusters.tables[0], clusters.tables[table]);
  for (uint8_t& each : clusters.table_of) each = each == 0 ? table : each == table ? 0 : each;
}

}  // namespace

size_t Alphabets::contexts(Family family) const {
  switch (family) {
    case format::kHead: return op_context(1 << shape_of(mode).op_bits);
    case format::kTarget: return format::kTargetContexts;
    case format::kCallee:
    case format::kPage: return 1;
    default: return heads.size();
  }
}

size_t Alphabets::symbols(Family family) const {
  if (shape_of(mode).max_tables[family] == 0) return 0;
  switch (family) {
    case format::kLow: return 1 << shape_of(mode).low_bits;
    case format::kMiddle: return 1 << shape_of(mode).middle_bits;
    case format::kDistance: return format::kDistanceSymbols;
    case format::kTarget: return format::kTargetSymbols;
    case format::kCallee: return callees.size();
    case format::kPage: return pages.size();
    default: return heads.size();
  }
}

uint32_t Alphabets::value_of(Family family, uint32_t symbol) const {
  if (family == format::kCallee) return callees[symbol];
  if (family == format::kPage) return pages[symbol];
  return family == format::kHead ? heads[symbol] : symbol;
}

Model fit_model(const Alphabets& alphabets, std::span<const Items> parse, unsigned thrift,
                unsigned threads) {
  Model model;
  parallel_for(kFamilies, threads, [&](size_t task) {
    const auto family = static_cast<Family>((task + format::kHead) % kFamilies);  // longest first
    size_t most = most_tables(alphabets.mode, family);
    if (most == 0) return;
    for (unsigned degree = 0; degree < thrift; ++degree) most = std::max<size_t>(most * 3 / 4, 1);
    model[family] =
        cluster(count_family(alphabets, family, parse), alphabets.symbols(family), most);
    // The format wants a table even where no symbol is coded, and has no distance of 0.
    if (model[family].tables.empty()) model[family].tables = {{{family == format::kDistance, 1}}};
  });
  put_first(model[format::kHead].table_of[alphabets.start_context()], model[format::kHead]);
  return model;
}

Prices::Prices(size_t contexts, std::vector<uint16_t> prices)
    : symbols_(prices.size()), table_of_(contexts), prices_(std::move(prices)) {}

Prices::Prices(const Alphabets& alphabets, Family family, const Model& model)
    : symbols_(alphabets.symbols(family)), table_of_(model[family].table_of) {
  const std::vector<Histogram>& tables = model[family].tables;
  const bool is_listed = family == format::kCallee || family == format::kPage;
  const Cost entry = (is_listed ? 12 : 6) * kBit;
  // A head is described once more, for the whole model.
  std::vector<uint32_t> everywhere(symbols_);
  for (const Histogram& table : tables) {
    for (const Count count : table) everywhere[count.symbol] += count.times;
  }
  const Cost head = family == format::kHead ? 14 * kBit : 0;
  // The rarer an entry of the large tables, the likelier that it has left the cache.
  const Cost miss = alphabets.mode >= Mode::arm ? cost_of_cycles(110) : 0;
  constexpr uint32_t kEvenOdds = 8;  // uses

  prices_.resize(tables.size() * symbols_);
  for (size_t index = 0; index < tables.size(); ++index) {
    uint16_t* const prices = &prices_[index * symbols_];
    const Cost whole = log2_cost(total_of(tables[index]));
    const Cost least = tables[index].size() > 1 ? kBit : 0;
    for (size_t symbol = 0; symbol < symbols_; ++symbol) {
      prices[symbol] = whole + entry + miss + head / (everywhere[symbol] + 1);
    }
    for (const auto [symbol, times] : tables[index]) {
      prices[symbol] = std::max(least, whole - log2_cost(times)) + entry / times +
                       head / everywhere[symbol] + miss * kEvenOdds / (kEvenOdds + times);
    }
  }
}

PriceList prices_of(const Alphabets& alphabets, const Model& model) {
  PriceList prices;
  for (size_t family = 0; family < kFamilies; ++family) {
    prices[family] = Prices(alphabets, static_cast<Family>(family), model);
  }
  return prices;
}

}  // namespace piggy::compress::armz
