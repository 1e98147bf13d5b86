// Sets up the sections that are stored away from where they run, and are no overlays.
#include "overlay/fetch.h"

using namespace piggy::overlay;

// The program's hooks may be in the data or need it. So the read hook is not used, and the sync
// hook only once all is there.
template <class IsWanted>
[[gnu::always_inline]] inline void set_up(IsWanted is_wanted) {
  const Row* const data = rows() + table().overlay_count;
  for (uint32_t i = 0; i != table().data_count; ++i) {
    if (!is_wanted(i)) continue;
    if (const int error = fetch(data[i], copy_memory)) fail(error, nullptr);
  }
  for (uint32_t i = 0; i != table().data_count; ++i) {
    if (is_wanted(i)) piggy_overlay_sync(start_of(data[i]), data[i].size);
  }
}

void piggy_unpack_data() {
  set_up([](uint32_t) { return true; });
}

// For thunks.S, with a bit for each section.
extern "C" void __piggy_unpack_some_data(uint32_t sections) {
  set_up([=](uint32_t i) { return (sections >> i & 1) != 0; });
}
