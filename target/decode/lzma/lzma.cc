#include "decode/lzma/lzma.h"

namespace piggy::decode::lzma {

Result decode(const Job& job) { return decode_with(job, FastestLoop{}); }

}  // namespace piggy::decode::lzma
