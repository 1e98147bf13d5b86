// What the tests of LZ4 and LZO share. Their assembly starts only after 64 KiB of output and stops
// short of a buffer's end, so the small streams of the general checks never reach it.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "decode/checks.h"
#include "decode/lz_output.h"

namespace piggy::test {

inline void append_match(Bytes& data, size_t distance, size_t length) {
  for (size_t i = 0; i < length; ++i) data.push_back(data[data.size() - distance]);
}

// Damages `stream` from `start` on. Besides flipped bits there are rows of the two bytes that make
// lengths long, and one time in three the output has less room.
inline std::vector<Expectation> damaged_from(size_t start, const Bytes& stream, size_t size) {
  std::mt19937 random(5);
  std::vector<Expectation> all;
  for (int i = 0; i < 120; ++i) {
    Trial trial = {"damage " + std::to_string(i), stream, size};
    size_t at = start + random() % (stream.size() - start);
    if (i % 2 == 0) {
      trial.stream[at] ^= 1 << random() % 8;
    } else {
      const uint8_t filler = i % 4 == 1 ? 0 : 0xff;
      for (size_t left = random() % 40; left != 0 && at < stream.size(); --left) {
        trial.stream[at++] = filler;
      }
    }
    if (i % 3 == 0) trial.capacity -= random() % (size - decode::lz::kWindowSize);
    all.push_back({std::move(trial), std::nullopt});
  }
  return all;
}

}  // namespace piggy::test
