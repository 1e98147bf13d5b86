// A model with its prefix codes: writes its own description, and the symbols of a parse.
#pragma once

#include "compress/armz/codes/bit_writer.h"
#include "compress/armz/codes/model.h"
#include "compress/armz/codes/prefix_code.h"

namespace piggy::compress::armz {

class Codebook {
 public:
  Codebook(Alphabets alphabets, Model model);

  // Of the decoder's lists. The mode's shape has their limit.
  size_t entries() const;

  void write_description(BitWriter& writer) const;
  void write_items(const Items& items, BitWriter& writer) const;

 private:
  class Describer;

  Alphabets alphabets_;
  Model model_;
  std::array<std::vector<PrefixCode>, kFamilies> codes_;
  std::array<std::vector<Codeword>, kFamilies> words_;  // by table, then by symbol
};

}  // namespace piggy::compress::armz
