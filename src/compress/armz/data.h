// What is neither code nor zeros. It is cut into parts with models of their own, and each piece of
// a part is coded as bytes, coded as records, or stored, whichever trials find cheapest.
#pragma once

#include "compress/armz/group.h"
#include "compress/compress.h"

namespace piggy::compress::armz {

struct Part {
  CodedGroup bytes;
  CodedGroup records;
  Spans stored;
};

std::vector<Part> code_data(ByteView input, const Spans& spans, const Options& options);

}  // namespace piggy::compress::armz
