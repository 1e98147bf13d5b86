// The error for a file that contradicts itself.
#pragma once

#include <string>
#include <utility>

#include "base/error.h"

namespace piggy::elf {

[[noreturn]] inline void fail_damaged(std::string message) {
  throw Error(std::move(message), "the file is damaged; copy or build it again");
}

}  // namespace piggy::elf
