// The words of a kernel's command line that change which memory it uses.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace piggy::boot {

struct MemoryOptions {
  struct Bank {
    uint64_t size;
    std::optional<uint64_t> start;
  };
  std::vector<Bank> banks;  // each mem=SIZE[@START]
  std::optional<uint64_t> vmalloc;
};

MemoryOptions memory_options(std::string_view command_line);

}  // namespace piggy::boot
