#include "stub/hook.h"

namespace piggy::stub {

void Hook::call(abi::HookEvent event, Failure cause) {
  const abi::Descriptor& zimage = descriptor_at(stub);
  if (zimage.hook_offset == 0) return;
  if (event == abi::HookEvent::failure && (zimage.options & abi::kHookFailures) == 0) return;
  using Function = void(abi::HookEvent, void*, Failure);
  reinterpret_cast<Function*>(pointer_to(stub + zimage.hook_offset))(event, scratch, cause);
}

}  // namespace piggy::stub
