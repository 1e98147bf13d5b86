// An open file, and the error for a system call that failed on one.
#pragma once

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "base/error.h"

namespace piggy {

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(); }

  int number() const { return number_; }
  bool close() { return number_ < 0 || ::close(std::exchange(number_, -1)) == 0; }

 private:
  int number_;
};

[[noreturn]] inline void fail_to(std::string_view action, const std::string& path) {
  throw Error(fmt::format("{}: cannot {}: {}", path, action, std::strerror(errno)));
}

}  // namespace piggy
