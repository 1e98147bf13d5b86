// Places that start alike form a binary tree with the latest at its root, as in LZMA's match
// finder. Trees share nothing, so they are built one after the other, each while it is in the
// cache, and on any number of threads.
#include "compress/armz/matches.h"

#include <cstring>
#include <numeric>

#include "base/parallel.h"
#include "decode/armz/format.h"

namespace piggy::compress::armz {

struct Place {
  uint32_t unit;
  uint32_t index;  // of its candidates
};

namespace {

constexpr int kMaxDepth = 48;
constexpr size_t kPlacesPerTask = 32 << 10;

// The shortest match that is worth its distance.
template <class Unit>
constexpr size_t kShortest = sizeof(Unit) == 1 ? 3 : 1;

template <class Unit>
uint32_t bucket_of(const Unit* units, unsigned bits) {
  uint32_t start = 0;
  std::memcpy(&start, units, kShortest<Unit> * sizeof(Unit));
  return start * 0x9e3779b1 >> (32 - bits);
}

// Deep in a run, a place is not worth a search: a match that starts earlier covers it.
template <class Unit>
bool is_inside_run(std::span<const Unit> units, size_t at) {
  constexpr size_t kAhead = sizeof(Unit) == 1 ? 8 : 12;
  return at >= 2 && at + kAhead <= units.size() &&
         std::equal(&units[at - 2], &units[at + kAhead - 1], &units[at - 1]);
}

template <class Unit>
void search_bucket(std::span<const Unit> units, std::span<const Place> places,
                   std::vector<std::array<int32_t, 2>>& children, Candidates* all_candidates) {
  children.resize(places.size());
  for (size_t node = 0; node < places.size(); ++node) {
    const size_t at = places[node].unit;
    if (node + 4 < places.size()) {
      __builtin_prefetch(&units[places[node + 4].unit]);
      __builtin_prefetch(&all_candidates[places[node + 4].index], 1);
    }
    const Unit* const here = &units[at];
    const size_t limit = std::min<size_t>(kLongMatch, units.size() - at);
    Candidates found = {};
    size_t count = 0, longest = kShortest<Unit> - 1;
    int32_t* open[2] = {&children[node][0], &children[node][1]};  // for lesser, and for greater
    size_t shared[2] = {};
    std::array<int32_t, 2> inherited = {-1, -1};
    int32_t other = static_cast<int32_t>(node) - 1;
    for (int depth = kMaxDepth; other >= 0 && depth != 0; --depth) {
      const size_t distance = at - places[other].unit;
      if (distance > decode::armz::kMaxDistance) break;
      const Unit* const there = here - distance;
      size_t length = std::min(shared[0], shared[1]);
      while (length < limit && there[length] == here[length]) ++length;
      if (length > longest) {
        longest = length;
        count = std::min(count + 1, found.size());
        found[count - 1] = {static_cast<uint32_t>(length), static_cast<uint32_t>(distance)};
      }
      if (length == limit) {
        inherited = children[other];
        break;
      }
      const bool side = there[length] > here[length];
      *open[side] = other;
      open[side] = &children[other][!side];
      shared[side] = length;
      other = *open[side];
    }
    *open[0] = inherited[0];
    *open[1] = inherited[1];
    all_candidates[places[node].index] = found;
  }
}

}  // namespace

template <class Unit>
Matches::Matches(std::span<const Unit> units, const Spans& spans, unsigned threads)
    : unit_size_(sizeof(Unit)), spans_(spans) {
  const size_t count = size_of(spans) / sizeof(Unit);
  candidates_ = std::make_unique<Candidates[]>(count);
  size_t first = 0;
  for (const Span& span : spans) {
    firsts_.push_back(std::exchange(first, first + span.size() / sizeof(Unit)));
  }

  const unsigned bits = std::clamp<unsigned>(std::bit_width(count), 1, 17);
  const auto for_each_place = [&](auto each) {
    uint32_t index = 0;
    for_each_index(spans, sizeof(Unit), [&](uint32_t at) {
      if (at + kShortest<Unit> <= units.size() && !is_inside_run(units, at)) {
        each(bucket_of(&units[at], bits), Place{at, index});
      }
      ++index;
    });
  };
  std::vector<uint32_t> ends((size_t{1} << bits) + 1);
  for_each_place([&](uint32_t bucket, Place) { ++ends[bucket + 1]; });
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<Place> places(ends.back());
  for_each_place([&](uint32_t bucket, Place place) { places[ends[bucket]++] = place; });
  ends.insert(ends.begin(), 0);

  // A task takes the buckets that start in its share of the places.
  parallel_for((places.size() + kPlacesPerTask - 1) / kPlacesPerTask, threads, [&](size_t task) {
    std::vector<std::array<int32_t, 2>> children;
    const size_t stop = std::min(places.size(), (task + 1) * kPlacesPerTask);
    for (auto start = std::ranges::lower_bound(ends, task * kPlacesPerTask); *start < stop;
         ++start) {
      search_bucket(units, std::span<const Place>(places).subspan(start[0], start[1] - start[0]),
                    children, candidates_.get());
    }
  });
}

template Matches::Matches(std::span<const uint8_t>, const Spans&, unsigned);
template Matches::Matches(std::span<const uint16_t>, const Spans&, unsigned);
template Matches::Matches(std::span<const uint32_t>, const Spans&, unsigned);

const Candidates* Matches::at(size_t offset) const {
  const size_t span = std::ranges::upper_bound(spans_, offset, {}, &Span::end) - spans_.begin();
  return &candidates_[firsts_[span] + (offset - spans_[span].start) / unit_size_];
}

}  // namespace piggy::compress::armz
