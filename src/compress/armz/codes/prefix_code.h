// Prefix codes in which the first six bits of a code give its length, so that the decoder needs
// only 64 roots for a table of any size, and no branch.
#pragma once

#include "compress/armz/codes/clusters.h"

namespace piggy::compress::armz {

struct Codeword {
  uint16_t bits;  // the first to be read is the lowest
  uint8_t length;
};

struct PrefixCode {
  std::vector<Codeword> words;  // in the order of the histogram
  size_t entries = 0;           // in the decoder's list
};

// The shortest such code.
PrefixCode make_prefix_code(const Histogram& histogram);

}  // namespace piggy::compress::armz
