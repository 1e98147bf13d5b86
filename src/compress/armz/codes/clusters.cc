// k-means, with the bits that a table needs for a context as their distance; then tables are merged
// for as long as that saves more in descriptions than it loses in fit.
#include "compress/armz/codes/clusters.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "compress/armz/codes/cost.h"

namespace piggy::compress::armz {
namespace {

// What a table costs, and each of its symbols, in bits.
constexpr int64_t kTableBits = 200;
constexpr int64_t kEntryBits = 7;
constexpr Cost kStrangerPenalty = 4 * kBit;  // for a symbol that a table lacks
constexpr int kRounds = 3;

// Calls `each` with the sum of both histograms.
template <class Each>
void for_each_sum(const Histogram& left, const Histogram& right, Each each) {
  auto a = left.begin(), b = right.begin();
  while (a != left.end() && b != right.end()) {
    const uint32_t symbol = std::min(a->symbol, b->symbol);
    const bool in_a = a->symbol == symbol, in_b = b->symbol == symbol;
    each(Count{symbol, (in_a ? a->times : 0) + (in_b ? b->times : 0)});
    a += in_a, b += in_b;
  }
  std::for_each(a, left.end(), each);
  std::for_each(b, right.end(), each);
}

// The bits of one table for both histograms, with its description.
int64_t size_with_table(const Histogram& left, const Histogram& right = {}) {
  int64_t size = kTableBits * kFineBit;
  uint64_t total = 0, most = 0;
  for_each_sum(left, right, [&](Count count) {
    total += count.times;
    most = std::max<uint64_t>(most, count.times);
    size += kEntryBits * kFineBit - int64_t{count.times} * fine_log2(count.times);
  });
  size += total * fine_log2(total);
  // A prefix code spends a whole bit on a symbol that deserves less, and gives the rest a half.
  if (const uint64_t rest = total - most; rest != 0 && most > rest) {
    size += total * kFineBit -
            (total * fine_log2(total) - most * fine_log2(most) - rest * fine_log2(rest));
  }
  return size;
}

// Sets every `stride`th price.
void set_prices(const Histogram& table, uint16_t* prices, size_t symbols, size_t stride) {
  const Cost whole = log2_cost(total_of(table));
  const Cost least = table.size() > 1 ? kBit : 0;
  for (size_t symbol = 0; symbol < symbols; ++symbol) {
    prices[symbol * stride] = whole + kStrangerPenalty;
  }
  for (const Count count : table) {
    prices[count.symbol * stride] = std::max(least, whole - log2_cost(count.times));
  }
}

class Clusterer {
 public:
  Clusterer(const std::vector<Histogram>& contexts, size_t symbols)
      : contexts_(contexts), symbols_(symbols), table_of_(contexts.size()) {
    for (size_t context = 0; context < contexts.size(); ++context) {
      if (!contexts[context].empty()) used_.push_back(context);
    }
    if (!used_.empty()) sum_tables(1);
  }

  // Each new table starts from the context that is worst served so far.
  void sow(size_t max_tables) {
    if (used_.empty()) return;
    std::vector<uint16_t> prices(symbols_);
    std::vector<int64_t> size(contexts_.size(), INT64_MAX), alone(contexts_.size());
    for (const uint32_t context : used_) {
      alone[context] = size_with_table(contexts_[context]) / (kFineBit / kBit);
    }
    set_prices(tables_[0], prices.data(), symbols_, 1);
    size_t count = 1;
    for (;; ++count) {
      std::optional<uint32_t> seed;
      int64_t worst = -kTableBits * kBit;
      for (const uint32_t context : used_) {
        int64_t here = 0;
        for (const Count c : contexts_[context]) here += int64_t{c.times} * prices[c.symbol];
        if (here < size[context]) size[context] = here, table_of_[context] = count - 1;
        if (size[context] - alone[context] > worst) {
          worst = size[context] - alone[context];
          seed = context;
        }
      }
      if (!seed || count == max_tables) break;
      set_prices(contexts_[*seed], prices.data(), symbols_, 1);
      size[*seed] = 0;
      table_of_[*seed] = count;
    }
    sum_tables(count);
  }

  // Gives each context to the table that suits it best.
  void reassign() {
    const size_t count = tables_.size();
    if (count < 2) return;
    std::vector<uint16_t> prices(symbols_ * count);
    for (size_t table = 0; table < count; ++table) {
      set_prices(tables_[table], &prices[table], symbols_, count);
    }
    std::vector<uint64_t> sizes;
    for (const uint32_t context : used_) {
      sizes.assign(count, 0);
      for (const Count c : contexts_[context]) {
        const uint16_t* row = &prices[c.symbol * count];
        for (size_t table = 0; table < count; ++table) {
          sizes[table] += uint64_t{c.times} * row[table];
        }
      }
      table_of_[context] = std::ranges::min_element(sizes) - sizes.begin();
    }
    sum_tables(count);
  }

  void merge(size_t max_tables) {
    const size_t count = tables_.size();
    std::vector<int64_t> sizes(count), gains(count * count, INT64_MIN);
    const auto weigh = [&](size_t a, size_t b) {
      const bool exist = !tables_[a].empty() && !tables_[b].empty();
      gains[std::min(a, b) * count + std::max(a, b)] =
          exist ? sizes[a] + sizes[b] - size_with_table(tables_[a], tables_[b]) : INT64_MIN;
    };
    for (size_t a = 0; a < count; ++a) {
      sizes[a] = size_with_table(tables_[a]);
      for (size_t b = 0; b < a; ++b) weigh(a, b);
    }
    for (size_t left = count; left > 1; --left) {
      const size_t best = std::ranges::max_element(gains) - gains.begin();
      if (gains[best] <= 0 && left <= max_tables) break;
      const size_t kept = best / count, dropped = best % count;
      Histogram sum;
      for_each_sum(tables_[kept], tables_[dropped], [&](Count c) { sum.push_back(c); });
      sizes[kept] = size_with_table(sum);
      tables_[kept] = std::move(sum);
      tables_[dropped].clear();
      std::ranges::replace(table_of_, dropped, kept);
      for (size_t other = 0; other < count; ++other) {
        if (other != kept) weigh(kept, other);
        if (other != dropped) weigh(dropped, other);
      }
    }
    if (count != 0) sum_tables(count);
  }

  Clusters take() {
    std::vector<bool> occurs(contexts_.size());
    for (const uint32_t context : used_) occurs[context] = true;
    return {std::move(table_of_), std::move(occurs), std::move(tables_)};
  }

 private:
  // Also drops the tables that nobody uses, and sorts the rest.
  void sum_tables(size_t count) {
    std::vector<uint32_t> times(count * symbols_);
    std::vector<uint64_t> totals(count);
    for (const uint32_t context : used_) {
      const size_t table = table_of_[context];
      for (const Count c : contexts_[context]) {
        times[table * symbols_ + c.symbol] += c.times;
        totals[table] += c.times;
      }
    }
    std::vector<uint8_t> order(count), rank(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](size_t a, size_t b) { return totals[a] > totals[b]; });
    tables_.clear();
    for (const size_t table : order) {
      if (totals[table] == 0) break;
      rank[table] = tables_.size();
      Histogram& sum = tables_.emplace_back();
      for (uint32_t symbol = 0; symbol < symbols_; ++symbol) {
        if (const uint32_t n = times[table * symbols_ + symbol]) sum.push_back({symbol, n});
      }
    }
    for (const uint32_t context : used_) table_of_[context] = rank[table_of_[context]];
  }

  const std::vector<Histogram>& contexts_;
  size_t symbols_;
  std::vector<uint32_t> used_;
  std::vector<uint8_t> table_of_;
  std::vector<Histogram> tables_;
};

}  // namespace

uint64_t total_of(const Histogram& histogram) {
  uint64_t total = 0;
  for (const Count count : histogram) total += count.times;
  return total;
}

std::vector<uint32_t> commonest(std::vector<Count> counts, uint32_t least, size_t most) {
  std::erase_if(counts, [&](Count count) { return count.times < least; });
  std::ranges::sort(counts, {}, [](Count count) { return std::pair(~count.times, count.symbol); });
  counts.resize(std::min(counts.size(), most));
  std::vector<uint32_t> values;
  values.reserve(counts.size());
  for (const Count count : counts) values.push_back(count.symbol);
  std::ranges::sort(values);
  return values;
}

Clusters cluster(const std::vector<Histogram>& contexts, size_t symbols, size_t max_tables) {
  Clusterer clusterer(contexts, symbols);
  // Some seeds come to nothing, so there are more of them than tables.
  clusterer.sow(max_tables + max_tables / 2);
  for (int round = 0; round < kRounds; ++round) clusterer.reassign();
  clusterer.merge(max_tables);
  clusterer.reassign();
  return clusterer.take();
}

}  // namespace piggy::compress::armz
