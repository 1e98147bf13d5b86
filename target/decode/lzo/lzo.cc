// Chooses LZO's fast loop for the CPU.
#include "decode/lzo/lzo.h"

namespace piggy::decode::lzo {

#ifdef __ARM_ARCH_ISA_ARM
extern "C" [[gnu::visibility("hidden")]] uint32_t piggy_lzo_run(lz::Cursor*, const uint8_t* stop,
                                                                uint32_t state);
#endif

Result decode(const Job& job) {
  NoMeter meter;
  const auto run = [&](lz::Stream& stream, const uint8_t* stop, uint32_t state) {
#ifdef __ARM_ARCH_ISA_ARM
    if (stream.produced() >= lz::kWindowSize) return piggy_lzo_run(&stream, stop, state);
#endif
    return detail::run_portably(stream, stop, state, meter);
  };
  return detail::decode_container(job, meter, run);
}

}  // namespace piggy::decode::lzo
