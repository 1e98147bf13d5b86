#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace piggy::compress::armz {

// A piece of the input, in bytes.
struct Span {
  size_t start;
  size_t end;

  size_t size() const { return end - start; }
};

// In rising order, and apart.
using Spans = std::vector<Span>;

inline size_t size_of(const Spans& spans) {
  size_t size = 0;
  for (const Span& span : spans) size += span.size();
  return size;
}

// Calls `each` with the index of every unit in the spans.
template <class Each>
void for_each_index(const Spans& spans, size_t unit_size, Each each) {
  for (const Span& span : spans) {
    for (size_t index = span.start / unit_size; index < span.end / unit_size; ++index) each(index);
  }
}

inline Spans cut_to(size_t max_size, const Spans& spans) {
  Spans pieces;
  for (const Span& span : spans) {
    for (size_t at = span.start; at < span.end; at += max_size) {
      pieces.push_back({at, std::min(span.end, at + max_size)});
    }
  }
  return pieces;
}

}  // namespace piggy::compress::armz
