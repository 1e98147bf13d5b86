// Work spread over the cores. Callers cut their work by its size, never by the thread count, so
// that the result is the same bytes on every machine.
#pragma once

#include <cstddef>
#include <functional>

namespace piggy {

// Calls `work(0)` to `work(count - 1)`, started in that order, on up to `threads` threads (0: one
// for each core that this process may use). If calls throw, the lowest index's exception is
// rethrown.
void parallel_for(size_t count, unsigned threads, const std::function<void(size_t)>& work);

}  // namespace piggy
