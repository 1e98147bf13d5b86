#include "image/zimage/stubs.h"

#include "base/embed.h"
#include "base/error.h"

#define PIGGY_STUB(cpu, codec, file) PIGGY_EMBED_FILE(stub_##cpu##_##codec, file)
#include "stub_list.inc"
#undef PIGGY_STUB

namespace piggy::image {

ByteView stub_for(abi::Cpu cpu, abi::Codec codec) {
#define PIGGY_STUB(its_cpu, its_codec, file)                      \
  if (cpu == abi::Cpu::its_cpu && codec == abi::Codec::its_codec) \
    return embedded_stub_##its_cpu##_##its_codec();
#include "stub_list.inc"
  throw Error("this piggy has no stub for that CPU and codec");
}

}  // namespace piggy::image
