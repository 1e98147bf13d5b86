// The user's function in the stub, if there is one.
#pragma once

#include "abi/zimage.h"
#include "stub/plan/placement.h"

namespace piggy::stub {

inline const abi::Descriptor& descriptor_at(Address stub) {
  return *reinterpret_cast<const abi::Descriptor*>(pointer_to(stub + PIGGY_DESCRIPTOR_OFFSET));
}

struct Hook {
  void call(abi::HookEvent event, Failure cause = Failure::none);

  Address stub;
  alignas(8) uint8_t scratch[abi::kHookScratchSize];
};

}  // namespace piggy::stub
