// Leaving a chain of calls for another: a switch of threads, and longjmp.
#include "overlay/core.h"
#include "overlay/manager.h"

using namespace piggy;
using namespace piggy::overlay;

static_assert(sizeof(piggy_overlay_mark) == sizeof(abi::OverlayMark));
static_assert(offsetof(piggy_overlay_context, frames) == sizeof(abi::OverlayContext));

namespace {

// By fields, as there is no memcpy to call. The frame is in place before its room is released.
void copy(volatile abi::OverlayMark& to, const abi::OverlayMark& from) {
  to.innermost.return_address = from.innermost.return_address;
  to.innermost.id = from.innermost.id;
  to.used = from.used;
}

}  // namespace

void piggy_overlay_switch_sized(piggy_overlay_context* next, uint32_t depth) {
  auto* context = reinterpret_cast<abi::OverlayContext*>(next);
  if (context == nullptr) {
    context = &__piggy_overlay_first_context;
    depth = table().depth;
  }
  // A handler that calls a pinned overlay must not find half of each thread.
  const uint32_t before = mask_interrupts();
  ensure_context();
  copy(reinterpret_cast<abi::OverlayContext*>(state().context)->mark, state().mark);
  use_context(context, depth);
  copy(state().mark, context->mark);
  restore_interrupts(before);

  const uint32_t id = state().mark.innermost.id;
  if (id == 0) return;
  if (const int error = load(*row_of(id), false)) fail(error, row_of(id));
}

void piggy_overlay_set_mark(piggy_overlay_mark* mark) {
  copy(*reinterpret_cast<abi::OverlayMark*>(mark), state().mark);
}

void piggy_overlay_jump(const piggy_overlay_mark* mark, void* buffer, int value, void (*jump)()) {
  const uint32_t before = mask_interrupts();
  copy(state().mark, *reinterpret_cast<const abi::OverlayMark*>(mark));
  restore_interrupts(before);
  if (const uint32_t id = state().mark.innermost.id; id != 0) {
    if (const int error = load_locked(*row_of(id))) fail(error, row_of(id));
  }
  reinterpret_cast<void (*)(void*, int)>(jump)(buffer, value);
  __builtin_trap();
}
