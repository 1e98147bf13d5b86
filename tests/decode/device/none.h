// The branch filters in the shape of a decoder, so that the runner and the counter can run them.
// The stream is one byte that names the filter, then the filtered data.
#pragma once

#include "abi/payload.h"
#include "decode/decode.h"
#include "decode/trailing_unfilter.h"

namespace piggy::decode::none {

constexpr size_t kWorkspaceSize = 0;

inline void undo_from(size_t start, abi::Filter filter, uint8_t* data, size_t size) {
  switch (filter) {
    case abi::Filter::none: break;
    case abi::Filter::arm: unfilter_arm(data, size, start); break;
    case abi::Filter::thumb: unfilter_thumb(data, size, start); break;
    case abi::Filter::arm64: unfilter_arm64(data, size, start); break;
  }
}

inline Result decode(const Job& job) {
  if (job.in_size == 0) return {Status::truncated, 0};
  const size_t size = job.in_size - 1;
  if (size > job.out_capacity) return {Status::output_full, 0};
  __builtin_memcpy(job.out, job.in + 1, size);
  TrailingUnfilter unfilter(0, [&](size_t end, size_t start) {
    undo_from(start, static_cast<abi::Filter>(job.in[0]), job.out, end);
  });
  // In small pieces at first, and then in ever larger ones.
  for (size_t written = 0; written < size; written += 1 + written / 16) unfilter.pass(written);
  unfilter.finish(size);
  return {Status::ok, size};
}

}  // namespace piggy::decode::none
