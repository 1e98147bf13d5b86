// Chooses armz's loops for the CPU.
#include "decode/armz/armz.h"

namespace piggy::decode::armz {

#if __STDC_HOSTED__
Result decode(const Job& job) {
  NoMeter meter;
  return decode_portably(job, meter);
}
#else
extern "C" {
[[gnu::visibility("hidden")]] bool piggy_armz_bytes(Block*);
[[gnu::visibility("hidden")]] bool piggy_armz_records(Block*);
[[gnu::visibility("hidden")]] bool piggy_armz_code(Block*);
}

Result decode(const Job& job) {
  NoMeter meter;
  return detail::decode_stream(job, meter, [&](Mode mode, Block& block) {
    if (mode == Mode::bytes) return piggy_armz_bytes(&block);
#ifdef __arm__
    if (mode == Mode::thumb) return run_portably<Mode::thumb>(block, meter);
#endif
#ifndef __ARM_FEATURE_UNALIGNED
    if (!__builtin_is_aligned(block.out, 4)) {
      return mode == Mode::records ? run_portably<Mode::records>(block, meter)
                                   : run_portably<Mode::arm>(block, meter);
    }
#endif
    return mode == Mode::records ? piggy_armz_records(&block) : piggy_armz_code(&block);
  });
}
#endif

}  // namespace piggy::decode::armz
