// Threads only make piggy faster, and a build container may allow none.
#pragma once

#include <system_error>
#include <thread>
#include <utility>

namespace piggy {

// A thread that does the work, or an empty one if the system will not make it.
template <class Work>
std::jthread thread_if_possible(Work&& work) {
  try {
    return std::jthread(std::forward<Work>(work));
  } catch (const std::system_error&) {
    return {};
  }
}

}  // namespace piggy
