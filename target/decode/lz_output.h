// The output side of the byte-oriented codecs, LZ4 and LZO.
//
// Each decodes at two speeds. A fast loop copies whole words, overruns each copy, and checks one
// bound now and then. It gives up at anything rare: a length of several extra bytes, the end of a
// block or a buffer, a bad distance. A careful step then does one item with every check and exact
// copies, reports any error, and starts the fast loop again.
#pragma once

#include "decode/decode.h"
#include "decode/memory.h"
#include "decode/pace.h"

namespace piggy::decode::lz {

// The assembly knows this layout.
struct Cursor {
  const uint8_t* in;
  uint8_t* out;
};

// No distance is longer. The assembly runs only after this much output, so it checks none.
constexpr size_t kWindowSize = 64 << 10;

// What a fast loop may touch between two looks at its bound. With at most one extra byte, a length
// is below 290; literals, a match, their overruns and three short sequences stay below 700 bytes.
constexpr size_t kMargin = 1024;

// A stride is overshot by a fast loop's margin, or by one careful copy of up to another stride.
static_assert(kMargin <= Pace::kStride && 2 * Pace::kStride <= LeadGauge::kDrift);

// The fast loops' unit of copying, and so the shortest distance that they copy by words.
constexpr size_t kWordSize = sizeof(size_t);

inline void copy_word(uint8_t* to, const uint8_t* from) { store(to, load<size_t>(from)); }

// Copies at least one word, and up to a word more than `size`.
inline void copy_words(uint8_t* to, const uint8_t* from, size_t size) {
  copy_word(to, from);
  if (size <= kWordSize) return;
  const uint8_t* const last = to + size - kWordSize;
#pragma GCC unroll 1
  do copy_word(to += kWordSize, from += kWordSize);
  while (to < last);
}

// In rising order, so that a match may overlap itself.
inline void copy_bytes(uint8_t* to, const uint8_t* from, size_t size) {
#pragma GCC unroll 1
  while (size-- != 0) *to++ = *from++;
}

inline void copy_match_loosely(uint8_t* to, size_t distance, size_t size) {
  if (__builtin_expect(distance >= kWordSize, 1)) {
    copy_words(to, to - distance, size);
  } else {
    copy_bytes(to, to - distance, size);
  }
}

// The assembly copies up to 8 bytes in line, and more in rounds of 16.
template <class Meter>
void count_copy(Meter& meter, size_t size) {
  if (size > 8) meter.count(Event::copy_round, (size + 15) / 16);
}

template <class Meter>
void count_if_early(Meter& meter, size_t produced) {
  if (produced < kWindowSize) meter.count(Event::early_item);
}

// The careful copies are calls of memcpy.
template <class Meter>
void count_careful_literals(Meter& meter, const Cursor& cursor, size_t size) {
  const uintptr_t apart =
      reinterpret_cast<uintptr_t>(cursor.in) - reinterpret_cast<uintptr_t>(cursor.out);
  meter.count(apart % 4 == 0 ? Event::copy_byte : Event::skewed_byte, size);
}

// The cursor, with the careful copies and the milestones.
class Stream : public Cursor {
 public:
  explicit Stream(const Job& job) : Cursor{job.in, job.out}, job_(job), pace_(job) {}

  const uint8_t* out_start() const { return job_.out; }
  size_t produced() const { return out - job_.out; }
  size_t room() const { return job_.out_capacity - produced(); }
  const uint8_t* in_end() const { return job_.in + job_.in_size; }
  size_t in_left() const { return in_end() - in; }

  // How much output a fast loop may make; 0 near the end of a buffer. No item takes twice as much
  // input as it makes output, so this one number guards both buffers.
  size_t fast_budget(const uint8_t* readable_end) {
    const size_t stride = pace_.step(in, out);
    const size_t reach = smaller(static_cast<size_t>(readable_end - in) / 2, room());
    if (reach <= kMargin) return 0;
    return smaller(reach - kMargin, stride);
  }

  // The caller has checked that the input holds them.
  Status copy_literals(size_t size) {
    if (size > room()) return Status::output_full;
    while (size != 0) {
      const size_t piece = put(in, size);
      in += piece;
      size -= piece;
    }
    return Status::ok;
  }

  Status copy_match(size_t distance, size_t size) {
    if (distance == 0 || distance > produced()) return Status::corrupt;
    if (size > room()) return Status::output_full;
    // A match that overlaps itself repeats a pattern, so what has been copied doubles the source.
    while (size != 0) {
      const size_t piece = put(out - distance, smaller(size, distance));
      if (piece == distance && distance < kLongestPattern) distance *= 2;
      size -= piece;
    }
    return Status::ok;
  }

 private:
  // Keeps the source of a long run in the first-level cache.
  static constexpr size_t kLongestPattern = 2048;

  static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

  // Copies up to a stride from bytes that it does not overlap, and says how many.
  size_t put(const uint8_t* from, size_t size) {
    pace_.step(in, out);
    size = smaller(size, Pace::kStride);
    __builtin_memcpy(out, from, size);
    out += size;
    return size;
  }

  const Job& job_;
  Pace pace_;
};

// A short pattern is soon doubled to whole words.
template <class Meter>
void count_careful_match(Meter& meter, const Stream& stream, size_t distance, size_t size) {
  if (distance - 1 < stream.produced()) {
    meter.touch(stream.out - distance, size < distance ? size : distance, false);
  }
  const bool by_words = distance % 4 == 0 || distance < size / 4;
  meter.count(by_words ? Event::copy_byte : Event::skewed_byte, size);
}

}  // namespace piggy::decode::lz
