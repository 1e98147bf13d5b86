#include "compress/filter.h"

#include "decode/filter.h"

namespace piggy::compress {
namespace {

void convert(Bytes& data, Filter filter, decode::Direction direction) {
  switch (filter) {
    case Filter::none: return;
    case Filter::arm: return decode::convert_arm(data.data(), data.size(), direction);
    case Filter::thumb: return decode::convert_thumb(data.data(), data.size(), direction);
    case Filter::arm64: return decode::convert_arm64(data.data(), data.size(), direction);
  }
}

}  // namespace

void apply_filter(Bytes& data, Filter filter) { convert(data, filter, decode::Direction::filter); }

void undo_filter(Bytes& data, Filter filter) { convert(data, filter, decode::Direction::unfilter); }

}  // namespace piggy::compress
