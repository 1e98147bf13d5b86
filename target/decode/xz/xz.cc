#include "decode/xz/xz.h"

namespace piggy::decode::xz {

Result decode(const Job& job) { return StreamDecoder(job, lzma::FastestLoop{}).decode(); }

}  // namespace piggy::decode::xz
