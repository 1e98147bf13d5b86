// The branch filters in the shape of a decoder, so that the runner and the counter can run them.
// The stream is one byte that names the filter, then the filtered data.
#pragma once

#include "abi/payload.h"
#include "decode/decode.h"
#include "decode/filter.h"

namespace piggy::decode::none {

constexpr size_t kWorkspaceSize = 0;

inline Result decode(const Job& job) {
  if (job.in_size == 0) return {Status::truncated, 0};
  const size_t size = job.in_size - 1;
  if (size > job.out_capacity) return {Status::output_full, 0};
  __builtin_memcpy(job.out, job.in + 1, size);
  switch (static_cast<abi::Filter>(job.in[0])) {
    case abi::Filter::none: break;
    case abi::Filter::arm: unfilter_arm(job.out, size); break;
    case abi::Filter::thumb: unfilter_thumb(job.out, size); break;
    case abi::Filter::arm64: unfilter_arm64(job.out, size); break;
  }
  return {Status::ok, size};
}

}  // namespace piggy::decode::none
