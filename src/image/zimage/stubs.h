// The stubs, which were built with piggy and are part of it.
#pragma once

#include "abi/cpu.h"
#include "abi/payload.h"
#include "base/bytes.h"

namespace piggy::image {

enum class StubKind { plain, efi };

// An ELF file with symbols, linked at address 0.
ByteView stub_for(abi::Cpu cpu, abi::Codec codec, StubKind kind);

}  // namespace piggy::image
