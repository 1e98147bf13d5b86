#include "decode/filter.h"

#if !__STDC_HOSTED__
namespace piggy::decode {

void unfilter_arm(uint8_t* data, size_t size) { convert_arm(data, size, Direction::unfilter); }
void unfilter_thumb(uint8_t* data, size_t size) { convert_thumb(data, size, Direction::unfilter); }
void unfilter_arm64(uint8_t* data, size_t size) { convert_arm64(data, size, Direction::unfilter); }

}  // namespace piggy::decode
#endif
