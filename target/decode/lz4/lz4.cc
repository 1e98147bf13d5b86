// Chooses LZ4's fast loop for the CPU.
#include "decode/lz4/lz4.h"

namespace piggy::decode::lz4 {

#if defined(__arm__) || defined(__aarch64__)
extern "C" [[gnu::visibility("hidden")]] uint32_t piggy_lz4_run(lz::Cursor*, const uint8_t* stop);
#endif

Result decode(const Job& job) {
  NoMeter meter;
  return detail::decode_container(job, meter, [&](lz::Stream& stream, const uint8_t* stop) {
#if defined(__arm__) || defined(__aarch64__)
    if (stream.produced() >= lz::kWindowSize) return piggy_lz4_run(&stream, stop);
#endif
    return detail::run_portably(stream, stop, meter);
  });
}

}  // namespace piggy::decode::lz4
