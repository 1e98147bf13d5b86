// Flattened device trees that come from the user.
#pragma once

#include "base/bytes.h"

namespace piggy::image {

// The tree at the start of `input`, without any padding after it. It has passed libfdt's full
// check.
ByteView checked_view(ByteView input);
// A copy of that, aligned as libfdt and the stub's reader need.
Bytes checked_tree(ByteView input);

// How much of a checked tree is in use; the rest is room to grow.
uint32_t content_size(const Bytes& tree);

}  // namespace piggy::image
