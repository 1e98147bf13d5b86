// The decoder for a payload that is not compressed.
#pragma once

#include "decode/decode.h"
#include "decode/pace.h"

namespace piggy::decode::none {

constexpr size_t kWorkspaceSize = 0;

template <class Meter>
Result decode_portably(const Job& job, Meter& meter) {
  constexpr size_t kSlice = Pace::kStride;
  if (job.in_size > job.out_capacity) return {Status::output_full, 0};
  Pace pace(job);
  for (size_t done = 0; done < job.in_size; done += kSlice) {
    const size_t size = job.in_size - done < kSlice ? job.in_size - done : kSlice;
    pace.step(job.in + done, job.out + done);
    __builtin_memcpy(job.out + done, job.in + done, size);
    meter.count(Event::copy_round, size / 32);
  }
  return {Status::ok, job.in_size};
}

inline Result decode(const Job& job) {
  NoMeter meter;
  return decode_portably(job, meter);
}

}  // namespace piggy::decode::none
