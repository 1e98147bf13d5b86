// Sets up the sections that are stored away from where they run, and are no overlays.
#include "overlay/fetch.h"

using namespace piggy::overlay;

// The program's hooks may be in the data or need it. So the read hook is not used, and the sync
// hook only once all is there.
void piggy_unpack_data() {
  const Row* const first = rows() + table().overlay_count;
  const Row* const end = first + table().data_count;
  for (const Row* row = first; row != end; ++row) {
    if (const int error = fetch(*row, copy_memory)) fail(error, nullptr);
  }
  for (const Row* row = first; row != end; ++row) piggy_overlay_sync(start_of(*row), row->size);
}
