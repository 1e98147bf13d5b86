// The error for a file that contradicts itself.
#pragma once

#include <fmt/core.h>

#include <string>
#include <utility>

#include "base/error.h"

namespace piggy::elf {

[[noreturn]] inline void fail_damaged(std::string message) {
  throw Error(std::move(message), "the file is damaged; copy or build it again");
}

[[noreturn]] inline void fail_no_section(uint64_t index, uint64_t count) {
  fail_damaged(
      fmt::format("section {} is referred to, but there are only {} sections", index, count));
}

}  // namespace piggy::elf
