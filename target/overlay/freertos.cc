// For programs that include piggy/freertos.h. The linker leads the port's call of
// vTaskSwitchContext here, and makes the lock below the default.
#include "overlay/core.h"
#include "overlay/manager.h"

// A task's control block starts with the top of its stack, in every version of the kernel.
struct Task {
  uint32_t* top_of_stack;
};
extern "C" [[gnu::weak]] Task* volatile pxCurrentTCB;
extern "C" [[gnu::weak]] void vTaskSwitchContext();
extern "C" [[gnu::weak]] void vTaskSuspendAll();
extern "C" [[gnu::weak]] long xTaskResumeAll();

namespace piggy::overlay {
namespace {

// The stack of a task that is switched out lies idle, so its overlay is kept in the word below the
// top. A new task has anything there, which this makes unlikely to pass for an id. If it does, an
// overlay is loaded in vain.
uint32_t disguised(uint32_t word, const Task* task) {
  return word ^ ~reinterpret_cast<uintptr_t>(task);
}

}  // namespace

extern "C" void __piggy_overlay_freertos_switch() {
  const Task* const last = pxCurrentTCB;
  vTaskSwitchContext();
  const Task* const next = pxCurrentTCB;
  if (next == last) return;  // as it is during a load
  last->top_of_stack[-1] = disguised(state().current, last);
  const uint32_t id = disguised(next->top_of_stack[-1], next);
  const bool is_id = id % 4 == 0 && abi::overlay_index(id) < table().overlay_count;
  // The kernel's lists are in order again, so the port's mask need not last through a load.
  const uint32_t mask = lift_kernel_mask();
  take_up(is_id ? id : 0);
  restore_kernel_mask(mask);
}

// Where no switch can happen, the kernel is left alone: xTaskResumeAll would lift the mask.
extern "C" uint32_t __piggy_overlay_freertos_lock() {
  if (in_handler() || is_masked() || pxCurrentTCB == nullptr) return false;
  vTaskSuspendAll();
  return true;
}

extern "C" void __piggy_overlay_freertos_unlock(uint32_t has_suspended) {
  if (has_suspended) xTaskResumeAll();
}

}  // namespace piggy::overlay
