// How a long job is run and watched. Nothing here changes what it makes.
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

namespace piggy::job {

// Told how many more bytes are done, from any thread. The work is over when its last copy is gone.
using Counter = std::function<void(size_t)>;

struct Workers {
  unsigned threads = 0;  // 0: one a core
  // Called as work on `total` bytes begins.
  std::function<Counter(std::string_view label, size_t total)> progress =
      [](std::string_view, size_t) { return [](size_t) {}; };
};

}  // namespace piggy::job
