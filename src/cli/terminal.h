// Standard error as a person sees it: diagnostics in colour, and progress while they wait.
#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <thread>

#include "base/error.h"

namespace piggy::cli {

// Whether writing to `path` would mix with what the program prints.
bool is_standard_output(const std::string& path);

// In colour on a terminal, unless NO_COLOR is set.
void print(const Diagnostic& diagnostic);

// A line that appears on a terminal once the work has taken a while, and goes when it ends.
// The time is shown too, because some encoders report nothing until they are done.
class Progress {
 public:
  Progress(std::string label, size_t total);

  // For a library call to say how much more is done, from any thread.
  std::function<void(size_t)> counter() {
    return [this](size_t more) { done_ += more; };
  }

 private:
  void show(const std::stop_token& stop, const std::string& label, size_t total) const;

  std::atomic<size_t> done_ = 0;
  std::jthread painter_;
};

}  // namespace piggy::cli
