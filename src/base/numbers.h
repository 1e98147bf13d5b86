// Addresses and sizes as people type them.
#pragma once

#include <cstdint>
#include <string_view>

namespace piggy {

// Hex with 0x, or decimal. Digits that could be meant as either are refused.
uint64_t parse_address(std::string_view text);
// Hex with 0x, or decimal, and then perhaps K, M or G.
uint64_t parse_size(std::string_view text);

}  // namespace piggy
