#include "image/zimage/stubs.h"

#include "base/embed.h"
#include "base/error.h"

#define PIGGY_STUB(cpu, codec, kind, file) PIGGY_EMBED_FILE(stub_##cpu##_##codec##_##kind, file)
#include "stub_list.inc"
#undef PIGGY_STUB

namespace piggy::image {

ByteView stub_for(abi::Cpu cpu, abi::Codec codec, StubKind kind) {
#define PIGGY_STUB(its_cpu, its_codec, its_kind, file)                                          \
  if (cpu == abi::Cpu::its_cpu && codec == abi::Codec::its_codec && kind == StubKind::its_kind) \
    return embedded_stub_##its_cpu##_##its_codec##_##its_kind();
#include "stub_list.inc"
  throw Error("this piggy has no stub for that CPU and codec");
}

}  // namespace piggy::image
