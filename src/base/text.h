// Numbers and untrusted strings as people read them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace piggy {

// Keeps well-formed UTF-8, and writes control characters and stray bytes as \xNN.
std::string printable(std::string_view text);

// "20,582,812"
std::string with_commas(uint64_t number);

// "512 bytes", "1.5 KiB", "384 MiB"
std::string human_size(uint64_t bytes);

// "48 ms", "1.27 s"
std::string human_time(double seconds);

// "a, b or c"
std::string alternatives(const std::vector<std::string>& words);

// Throws a UsageError for anything but digits that fit.
uint64_t parse_decimal(std::string_view text);

// Two digits a byte, in lower case.
std::string hex_of(ByteView bytes);

// Editors on Windows put one before UTF-8.
constexpr std::string_view without_byte_order_mark(std::string_view text) {
  return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
}

// Lowers the ASCII letters.
std::string lower_case(std::string_view text);

}  // namespace piggy
