// Ranges of physical memory. Sums stop at the highest address, so that no range wraps around.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace piggy::stub {

using Address = uintptr_t;

constexpr Address kKiB = 1024;
constexpr Address kMiB = 1024 * kKiB;
constexpr Address kPageSize = 4 * kKiB;

constexpr Address sum(Address a, Address b) { return a + b < a ? UINTPTR_MAX : a + b; }
constexpr Address round_down(Address value, Address unit) { return value & ~(unit - 1); }
constexpr Address round_up(Address value, Address unit) {
  return round_down(sum(value, unit - 1), unit);
}
constexpr Address lower(Address a, Address b) { return a < b ? a : b; }
constexpr Address higher(Address a, Address b) { return a < b ? b : a; }

struct Range {
  Address start = 0;
  Address end = 0;

  static constexpr Range sized(Address start, Address size) { return {start, sum(start, size)}; }
  constexpr Address size() const { return end - start; }
  constexpr bool empty() const { return end <= start; }
  constexpr bool contains(Address address) const { return start <= address && address < end; }
  constexpr Range common_part(const Range& other) const {
    return {higher(start, other.start), lower(end, other.end)};
  }
  constexpr bool overlaps(const Range& other) const { return !common_part(other).empty(); }
  constexpr Range widened_to(Address unit) const {
    return empty() ? Range{} : Range{round_down(start, unit), round_up(end, unit)};
  }
  constexpr bool operator==(const Range& other) const {
    return start == other.start && end == other.end;
  }
};

// Memory is mapped one to one.
inline uint8_t* pointer_to(Address address) { return reinterpret_cast<uint8_t*>(address); }
inline Address address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

// Ranges in rising order, with those that touch joined.
template <size_t kCapacity>
class RangeSet {
 public:
  // What to do with one range too many.
  enum class WhenFull { close_smallest_gap, forget_highest };

  void add(Range range, WhenFull when_full = WhenFull::close_smallest_gap) {
    if (range.empty()) return;
    size_t at = count_++;
    for (; at > 0 && ranges_[at - 1].start > range.start; --at) ranges_[at] = ranges_[at - 1];
    ranges_[at] = range;
    join_touching();
    if (count_ <= kCapacity) return;
    if (when_full == WhenFull::forget_highest) {
      --count_;
      return;
    }
    size_t closest = 1;
    for (size_t i = 2; i < count_; ++i) {
      if (gap_before(i) < gap_before(closest)) closest = i;
    }
    ranges_[closest - 1].end = ranges_[closest].start;
    join_touching();
  }

  void keep_only(const Range& allowed) {
    size_t kept = 0;
    for (const Range& range : *this) {
      const Range part = range.common_part(allowed);
      if (!part.empty()) ranges_[kept++] = part;
    }
    count_ = kept;
  }

  const Range* overlapping(const Range& other) const {
    for (const Range& range : *this) {
      if (range.overlaps(other)) return &range;
    }
    return nullptr;
  }
  const Range* containing(Address address) const { return overlapping(Range::sized(address, 1)); }

  void clear() { count_ = 0; }
  bool empty() const { return count_ == 0; }
  const Range* begin() const { return ranges_; }
  const Range* end() const { return ranges_ + count_; }

 private:
  Address gap_before(size_t i) const { return ranges_[i].start - ranges_[i - 1].end; }

  void join_touching() {
    size_t last = 0;
    for (size_t i = 1; i < count_; ++i) {
      if (ranges_[i].start <= ranges_[last].end) {
        ranges_[last].end = higher(ranges_[last].end, ranges_[i].end);
      } else {
        ranges_[++last] = ranges_[i];
      }
    }
    count_ = last + 1;
  }

  Range ranges_[kCapacity + 1];
  size_t count_ = 0;
};

}  // namespace piggy::stub
