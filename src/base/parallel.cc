#include "base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <vector>

#include "base/thread.h"

namespace piggy {
namespace {

unsigned usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace

void parallel_for(size_t count, unsigned threads, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  std::mutex failure_mutex;
  std::exception_ptr failure;
  size_t failed_index = count;

  const auto take_work = [&] {
    for (size_t index = next++; index < count; index = next++) {
      try {
        work(index);
      } catch (...) {
        next = count;
        const std::lock_guard lock(failure_mutex);
        if (index < failed_index) {
          failed_index = index;
          failure = std::current_exception();
        }
      }
    }
  };
  {
    const size_t wanted = std::min<size_t>(count, threads != 0 ? threads : usable_cores());
    std::vector<std::jthread> others;
    while (others.size() + 1 < wanted) {
      std::jthread thread = thread_if_possible(take_work);
      if (!thread.joinable()) break;
      others.push_back(std::move(thread));
    }
    take_work();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace piggy
