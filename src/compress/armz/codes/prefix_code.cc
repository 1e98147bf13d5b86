#include "compress/armz/codes/prefix_code.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "decode/armz/format.h"

namespace piggy::compress::armz {
namespace {

using decode::armz::kMaxCodeBits;
using decode::armz::kRootBits;
using decode::armz::kRoots;
using decode::armz::reversed_root;

// A short code takes several roots. Long codes of one length share a root.
constexpr unsigned roots_taken(unsigned length) { return kRoots >> std::min(length, kRootBits); }
constexpr size_t group_size(unsigned length) {
  return size_t{1} << length >> std::min(length, kRootBits);
}

// `times` falls. Huffman's method cannot keep to whole groups, so this is dynamic programming over
// the symbols that are done and the roots that are left.
std::vector<uint8_t> best_lengths(const std::vector<uint32_t>& times) {
  const size_t count = times.size();
  std::vector<uint64_t> before(count + 1);
  std::inclusive_scan(times.begin(), times.end(), before.begin() + 1, std::plus(), uint64_t{0});

  constexpr uint64_t kNever = uint64_t{1} << 62;
  using Row = std::array<uint64_t, kRoots + 1>;
  std::vector<Row> rest(count + 1, Row{});
  const auto end_of = [&](size_t at, unsigned length) {
    return std::min(count, at + group_size(length));
  };
  const auto size_of = [&](size_t at, unsigned length) {
    return (before[end_of(at, length)] - before[at]) * length;
  };
  for (size_t at = count; at-- != 0;) {
    rest[at].fill(kNever);
    // With falling counts, the nth symbol never has a code much shorter than log2(n).
    for (unsigned length = std::max<unsigned>(std::bit_width(at), 1) - 1; length <= kMaxCodeBits;
         ++length) {
      const Row& next = rest[end_of(at, length)];
      const uint64_t size = size_of(at, length);
      for (unsigned taken = roots_taken(length), left = taken; left <= kRoots; ++left) {
        rest[at][left] = std::min(rest[at][left], size + next[left - taken]);
      }
      if (end_of(at, length) == count && length >= kRootBits) break;
    }
  }

  std::vector<uint8_t> lengths;
  for (unsigned left = kRoots; lengths.size() < count;) {
    const size_t at = lengths.size();
    unsigned length = 0;
    while (roots_taken(length) > left ||
           size_of(at, length) + rest[end_of(at, length)][left - roots_taken(length)] !=
               rest[at][left]) {
      ++length;
    }
    lengths.resize(end_of(at, length), length);
    left -= roots_taken(length);
  }
  return lengths;
}

}  // namespace

PrefixCode make_prefix_code(const Histogram& histogram) {
  std::vector<uint32_t> order(histogram.size()), times;
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t at) { return histogram[at].times; });
  for (const size_t at : order) times.push_back(histogram[at].times);
  const std::vector<uint8_t> lengths = best_lengths(times);

  PrefixCode code = {std::vector<Codeword>(histogram.size())};
  for (size_t rank = 0; rank < order.size(); ++rank) code.words[order[rank]].length = lengths[rank];
  unsigned root = 0;
  for (unsigned length = 0; length <= kMaxCodeBits; ++length) {
    size_t place = 0;
    const auto close_group = [&] {
      root += roots_taken(length);
      code.entries += group_size(length);
      place = 0;
    };
    for (Codeword& word : code.words) {
      if (word.length != length) continue;
      word.bits = reversed_root(root) | place << kRootBits;
      if (++place == group_size(length)) close_group();
    }
    if (place != 0) close_group();
  }
  return code;
}

}  // namespace piggy::compress::armz
