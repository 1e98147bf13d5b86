// What the .lzma and .xz containers both do around the loop over symbols: set up the model, start
// and finish the range decoder, and pause at the milestones.
#pragma once

#include "decode/lzma/lzma_symbols.h"
#include "decode/pace.h"

namespace piggy::decode::lzma {

// One byte holds (pb * 5 + lp) * 9 + lc. A literal's table is picked by the lc highest bits of the
// byte before it and the lp lowest of its position; pb bits of position go into the other choices.
inline Status set_properties(Model& model, uint32_t properties) {
  if (properties >= 5 * 5 * 9) return Status::corrupt;
  const uint32_t lc = properties % 9;
  const uint32_t lp = properties / 9 % 5;
  const uint32_t pb = properties / 45;
  if (lc + lp > kMaxContextBits) return Status::unsupported;
  model.position_mask = (1 << pb) - 1;
  model.literal_mask = (0x100 << lp) - (0x100 >> lc);
  model.literal_stride = (kLiteralTableSize << lc) / 0x100;
  return Status::ok;
}

inline void forget(Model& model) {
  model.state = 0;
  for (uint32_t& distance : model.recent) distance = 0;
  auto* tables = reinterpret_cast<uint8_t*>(&model.tables);
  for (size_t at = 0; at < sizeof model.tables; at += sizeof(Probability)) {
    *reinterpret_cast<Probability*>(tables + at) = 1024;
  }
}

inline Status start_range(Model& model, const uint8_t* in, size_t size) {
  if (size < 5) return Status::truncated;
  if (in[0] != 0) return Status::corrupt;
  model.range = UINT32_MAX;
  model.code = load_big_endian32(in + 1);
  model.in = in + 5;
  model.in_end = in + size;
  return Status::ok;
}

// The loops refill before a decision, so after the last one a byte may still be owed.
inline bool settle_range(Model& model) {
  if (model.range >= kSmallestRange) return true;
  if (model.in == model.in_end) return false;
  model.range <<= 8;
  model.code = model.code << 8 | *model.in++;
  return true;
}

// Returns `paused` when the output has reached model.out_end, with the range settled.
template <class Loop>
Stop fill_output(Model& model, Pace& pace, Loop loop) {
  while (model.out != model.out_end) {
    const size_t stride = pace.step(model.in, model.out);
    const size_t room = model.out_end - model.out;
    model.pause = model.out + (room < stride ? room : stride);
    const Stop stop = loop(model);
    if (stop != Stop::paused) return stop;
  }
  return settle_range(model) ? Stop::paused : Stop::starved;
}

}  // namespace piggy::decode::lzma
