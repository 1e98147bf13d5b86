// Finds the zeros and the code of an input, from its bytes alone.
#pragma once

#include <functional>

#include "base/bytes.h"
#include "compress/armz/codes/model.h"
#include "compress/armz/span.h"

namespace piggy::compress::armz {

// Together they cover the input. All bounds but its end are multiples of kPieceSize.
struct Survey {
  Spans zeros;
  Spans code;
  Spans data;
};

// Finds code only if `code` is an instruction set.
Survey survey(ByteView input, Mode code);

constexpr Cost kOutOfTheQuestion = 10'000 * kBit;

// Adds each piece of the span to one of `kinds`, so that the sum of their costs and of the changes
// from one kind to another is least.
void sort_pieces(Span span, std::span<Spans> kinds, Cost change,
                 const std::function<Cost(size_t offset, size_t kind)>& cost_of);

}  // namespace piggy::compress::armz
