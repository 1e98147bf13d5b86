#include "decode/gzip/gzip.h"

namespace piggy::decode::gzip {

#ifdef __arm__
extern "C" [[gnu::visibility("hidden")]] deflate::Stop piggy_deflate_sprint(deflate::Sprint&,
                                                                            NoMeter&);
using Inflater = deflate::Inflater<NoMeter, piggy_deflate_sprint>;
#else
using Inflater = deflate::Inflater<NoMeter>;
#endif

Result decode(const Job& job) {
  NoMeter meter;
  return decode_with<Inflater>(job, meter);
}

}  // namespace piggy::decode::gzip
