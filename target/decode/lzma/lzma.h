// The .lzma container: a byte of properties, the dictionary size, the unpacked size, and then one
// range-coded stream. A size of all ones means that a marker ends the stream; a stream that states
// its size may have the marker too.
#pragma once

#include "decode/decode.h"
#include "decode/lzma/lzma_core.h"

namespace piggy::decode::lzma {

constexpr size_t kWorkspaceSize = sizeof(Model);

// With the output full, only the marker may follow. It has the form of a match, which the loop
// checks for room; a literal it would store, so that case is ruled out here.
template <class Loop>
Stop read_end_marker(Model& model, Loop loop) {
  const size_t phase = (model.out - model.origin) & model.position_mask;
  const Probability is_match = model.tables.by_position[phase].is_match[model.state];
  if (model.code < (model.range >> 11) * is_match) return Stop::overflow;
  model.pause = model.out;
  return loop(model);
}

template <class Loop>
Result decode_with(const Job& job, Loop loop) {
  constexpr size_t kHeaderSize = 13;
  if (job.in_size < kHeaderSize) return {Status::truncated, 0};
  Model& model = *static_cast<Model*>(job.workspace);
  Status status = set_properties(model, job.in[0]);
  if (status != Status::ok) return {status, 0};
  status = start_range(model, job.in + kHeaderSize, job.in_size - kHeaderSize);
  if (status != Status::ok) return {status, 0};
  const auto size = load<uint64_t>(job.in + 5);
  const bool sized = size != UINT64_MAX;
  if (sized && size > job.out_capacity) return {Status::output_full, 0};

  forget(model);
  model.origin = model.out = job.out;
  model.out_end = job.out + (sized ? size : job.out_capacity);
  Pace pace(job);
  Stop stop = fill_output(model, pace, loop);
  // An encoder ends by writing out the bottom of its interval, which leaves a code of 0.
  if (stop == Stop::paused && !(sized && model.code == 0)) stop = read_end_marker(model, loop);

  if (stop == Stop::overflow) return {sized ? Status::corrupt : Status::output_full, 0};
  if (stop == Stop::bad_distance) return {Status::corrupt, 0};
  if (stop == Stop::starved || !settle_range(model)) return {Status::truncated, 0};
  if (model.code != 0 || (sized && model.out != model.out_end)) return {Status::corrupt, 0};
  return {Status::ok, static_cast<size_t>(model.out - job.out)};
}

Result decode(const Job& job);

template <class Meter>
Result decode_portably(const Job& job, Meter& meter) {
  return decode_with(job, PortableLoop<Meter>{meter});
}

}  // namespace piggy::decode::lzma
