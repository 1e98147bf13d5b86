// A user's routine, as the bare code that the stub calls at its first byte.
#pragma once

#include <string>

#include "abi/cpu.h"
#include "base/bytes.h"

namespace piggy::job {

// `input` is such code already, or an ARM32 object file that defines the function `hook`.
Bytes hook_code(ByteView input, const std::string& name, abi::Cpu cpu);

}  // namespace piggy::job
