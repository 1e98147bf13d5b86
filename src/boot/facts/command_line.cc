#include "boot/facts/command_line.h"

#include <algorithm>
#include <cstdlib>
#include <string>

#include "base/text.h"

namespace piggy::boot {
namespace {

// A number as in C, and perhaps a letter for its unit. Leaves `text` after them.
uint64_t take_size(const char*& text) {
  char* end = nullptr;
  const uint64_t number = std::strtoull(text, &end, 0);
  const size_t unit = std::string_view("kmgt").find(*end);
  text = end + (unit != std::string_view::npos ? 1 : 0);
  return unit != std::string_view::npos ? number << (10 * (unit + 1)) : number;
}

}  // namespace

MemoryOptions memory_options(std::string_view command_line) {
  MemoryOptions options;
  while (!command_line.empty()) {
    const std::string_view word = command_line.substr(0, command_line.find_first_of(" \t\n"));
    command_line.remove_prefix(std::min(word.size() + 1, command_line.size()));
    if (word == "--") break;  // the rest is for init
    if (!word.starts_with("mem=") && !word.starts_with("vmalloc=")) continue;
    const std::string value = lower_case(word.substr(word.find('=') + 1));
    const char* rest = value.c_str();
    const uint64_t size = take_size(rest);
    // What is no number is a variable that the loader has yet to replace.
    if (size == 0) continue;
    if (word.starts_with("vmalloc=")) {
      options.vmalloc = size;
    } else {
      options.banks.push_back(
          {size, *rest == '@' ? std::optional(take_size(++rest)) : std::nullopt});
    }
  }
  return options;
}

}  // namespace piggy::boot
