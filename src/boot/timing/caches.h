// A core's data caches and prefetcher, as far as they decide which accesses go to RAM. It is all in
// this header because tools/cachemeter compiles it into its plug-in.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "boot/timing/cycle_model.h"

namespace piggy::boot {

// One level, which writes back and replaces the line that was used longest ago.
class CacheLevel {
 public:
  struct Line {
    uint64_t number = 0;
    bool is_dirty = false;
  };

  CacheLevel(unsigned kib, unsigned ways, unsigned line_bytes)
      : lines_(kib * 1024 / line_bytes),
        ways_(ways),
        set_mask_(ways == 0 ? 0 : lines_.size() / ways - 1) {}

  bool exists() const { return ways_ != 0; }

  // False if the line is absent.
  bool use(uint64_t number, bool dirties) {
    Line* set = set_of(number);
    for (unsigned way = 0; way < ways_; ++way) {
      if (set[way].number != number) continue;
      move_to_front(set, way, {number, dirties || set[way].is_dirty});
      return true;
    }
    return false;
  }

  // Returns the line that made room.
  Line fill(uint64_t number, bool dirties) {
    Line* set = set_of(number);
    const Line evicted = set[ways_ - 1];
    move_to_front(set, ways_ - 1, {number, dirties});
    return evicted;
  }

 private:
  Line* set_of(uint64_t number) { return lines_.data() + (number & set_mask_) * ways_; }

  static void move_to_front(Line* set, unsigned way, Line line) {
    for (; way > 0; --way) set[way] = set[way - 1];
    set[0] = line;
  }

  std::vector<Line> lines_;
  unsigned ways_;
  uint64_t set_mask_;
};

class Caches {
 public:
  explicit Caches(const CacheGeometry& geometry)
      : l1_(geometry.l1_kib, geometry.l1_ways, geometry.line_bytes),
        l2_(geometry.l2_kib, geometry.l2_ways, geometry.line_bytes),
        streams_(geometry.streams),
        line_bits_(std::countr_zero(geometry.line_bytes)),
        allocates_on_write_(geometry.allocates_on_write) {}

  void access(uint64_t address, bool is_store) { access_line(address >> line_bits_, is_store); }

  void access(uint64_t address, uint64_t size, bool is_store) {
    if (size == 0) return;
    const uint64_t last = (address + size - 1) >> line_bits_;
    for (uint64_t line = address >> line_bits_; line <= last; ++line) access_line(line, is_store);
  }

  const Misses& misses() const { return misses_; }

 private:
  void access_line(uint64_t number, bool is_store) {
    if (!l1_.use(number, is_store)) miss_l1(number, is_store);
  }

  void miss_l1(uint64_t number, bool is_store) {
    if (is_store && !allocates_on_write_) {
      // The write buffer gathers the stores to one line.
      if (number != buffered_line_) ++misses_.written_lines;
      buffered_line_ = number;
      return;
    }
    if (const CacheLevel::Line evicted = l1_.fill(number, is_store); evicted.is_dirty) {
      write_back(evicted.number);
    }
    if (l2_.exists() && is_in_l2(number, false)) {
      ++misses_.l2_hits;
    } else if (!continues_stream(number)) {
      ++misses_.scattered_lines;
    } else if (!is_store) {  // whole lines that are written in order are not read first
      ++misses_.streamed_lines;
    }
  }

  void write_back(uint64_t number) {
    if (l2_.exists()) {
      is_in_l2(number, true);
    } else {
      ++misses_.written_lines;
    }
  }

  // Afterwards it is.
  bool is_in_l2(uint64_t number, bool dirties) {
    if (l2_.use(number, dirties)) return true;
    if (l2_.fill(number, dirties).is_dirty) ++misses_.written_lines;
    return false;
  }

  // Whether the line is next to one of the last few that missed, so that a prefetcher has it.
  bool continues_stream(uint64_t number) {
    if (streams_.empty()) return false;
    const auto is_next = [&](uint64_t line) { return line + 1 == number || line - 1 == number; };
    size_t at = 0;
    while (at + 1 < streams_.size() && !is_next(streams_[at])) ++at;
    const bool found = is_next(streams_[at]);
    // A new stream enters halfway, so that scattered reads do not push out the steady ones.
    const size_t place = found ? 0 : streams_.size() / 2;
    for (; at > place; --at) streams_[at] = streams_[at - 1];
    streams_[place] = number;
    return found;
  }

  CacheLevel l1_, l2_;
  std::vector<uint64_t> streams_;
  int line_bits_;
  bool allocates_on_write_;
  uint64_t buffered_line_ = 0;
  Misses misses_;
};

}  // namespace piggy::boot
