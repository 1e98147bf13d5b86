// Overlays that are wiped when their outermost call returns. That call's return address is kept
// here, and it returns to __piggy_overlay_after_use.
#include "overlay/manager.h"

extern "C" void __piggy_overlay_after_use();

namespace piggy::overlay {
namespace {

uint32_t after_use() { return reinterpret_cast<uintptr_t>(__piggy_overlay_after_use); }

}  // namespace

// Gives the address that the callee is to return to. A call that the stack has been unwound past
// counts no more.
extern "C" uint32_t __piggy_overlay_watch_return(uint32_t id, uint32_t return_address,
                                                 uint32_t sp) {
  const uint32_t key = piggy_overlay_lock();
  abi::OutermostCall* call = __piggy_overlay_outermost_calls;
  while (call->id != id && call->id != 0) ++call;
  const bool is_tail_call = sp == call->sp && return_address == after_use();
  if (sp >= call->sp && !is_tail_call) {
    call->id = id;
    call->sp = sp;
    call->return_address = return_address;
    return_address = after_use();
  }
  piggy_overlay_unlock(key);
  return return_address;
}

// Gives the true return address. Overlays that have jumped to one another all return at once.
extern "C" uint32_t __piggy_overlay_wipe_after_use(uint32_t sp) {
  uint32_t return_address = 0;
  for (uint32_t i = 0; i < table().once_count; ++i) {
    abi::OutermostCall& call = __piggy_overlay_outermost_calls[i];
    if (call.sp != sp) continue;
    call.sp = 0;
    if (call.return_address != after_use()) return_address = call.return_address;
    if (const int error = piggy_overlay_wipe(row_of(call.id))) fail(error, row_of(call.id));
  }
  // Another thread has been in it too.
  if (return_address == 0) fail(PIGGY_OVERLAY_WIPED, nullptr);
  return return_address;
}

}  // namespace piggy::overlay
