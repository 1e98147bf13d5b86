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

// What a RangeSet does with one range too many.
enum class WhenFull { close_smallest_gap, forget_highest };

// The work of every RangeSet, so that the stub holds it once.
namespace detail {

// Returns how many ranges are left.
inline size_t join_touching(Range* ranges, size_t count) {
  size_t last = 0;
  for (size_t i = 1; i < count; ++i) {
    if (ranges[i].start <= ranges[last].end) {
      ranges[last].end = higher(ranges[last].end, ranges[i].end);
    } else {
      ranges[++last] = ranges[i];
    }
  }
  return last + 1;
}

// Likewise. `ranges` has room for one more than `capacity`.
inline size_t add_range(Range* ranges, size_t count, size_t capacity, const Range& range,
                        WhenFull when_full) {
  if (range.empty()) return count;
  size_t at = count;
  for (; at > 0 && ranges[at - 1].start > range.start; --at) ranges[at] = ranges[at - 1];
  ranges[at] = range;
  count = join_touching(ranges, count + 1);
  if (count <= capacity) return count;
  if (when_full == WhenFull::forget_highest) return capacity;

  const auto gap_before = [ranges](size_t i) { return ranges[i].start - ranges[i - 1].end; };
  size_t closest = 1;
  for (size_t i = 2; i < count; ++i) {
    if (gap_before(i) < gap_before(closest)) closest = i;
  }
  ranges[closest - 1].end = ranges[closest].start;
  return join_touching(ranges, count);
}

}  // namespace detail

// Ranges in rising order, with those that touch joined.
template <size_t kCapacity>
class RangeSet {
 public:
  using WhenFull = stub::WhenFull;

  void add(Range range, WhenFull when_full = WhenFull::close_smallest_gap) {
    count_ = detail::add_range(ranges_, count_, kCapacity, range, when_full);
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
  Range ranges_[kCapacity + 1];
  size_t count_ = 0;
};

}  // namespace piggy::stub
