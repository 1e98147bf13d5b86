#include "base/numbers.h"

#include <fmt/core.h>

#include <charconv>
#include <optional>

#include "base/error.h"
#include "base/text.h"

namespace piggy {
namespace {

std::optional<uint64_t> digits(std::string_view text, int base) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

bool has_hex_prefix(std::string_view text) {
  return text.starts_with("0x") || text.starts_with("0X");
}

std::optional<uint64_t> hex_or_decimal(std::string_view text) {
  return has_hex_prefix(text) ? digits(text.substr(2), 16) : digits(text, 10);
}

// U-Boot and mkimage read bare digits as hex. Such digits give themselves away by a letter or a
// leading zero, or by being round in hex and not in decimal: 80008000, but not 1073774592.
void refuse_bare_hex(std::string_view text, bool is_address) {
  const std::optional<uint64_t> as_hex = digits(text, 16);
  if (!as_hex) return;
  const std::optional<uint64_t> as_decimal = digits(text, 10);
  const bool round_in_hex_only =
      text.size() >= 4 && text.ends_with("00") && as_decimal && *as_decimal % 4096 != 0;
  if (!as_decimal || (text.size() > 1 && text[0] == '0' && *as_hex != 0) ||
      (is_address && (text.size() == 8 || round_in_hex_only) && *as_hex != 0)) {
    throw UsageError(
        fmt::format("{} is ambiguous: it looks like hex, but has no 0x", text),
        as_decimal
            ? fmt::format("write 0x{} for hex, or {:#x} for that decimal number", text, *as_decimal)
            : fmt::format("write 0x{}", text));
  }
}

}  // namespace

uint64_t parse_address(std::string_view text) {
  refuse_bare_hex(text, true);
  if (const auto value = hex_or_decimal(text)) return *value;
  throw UsageError(fmt::format("\"{}\" is not an address", text),
                   "write up to 64 bits, in hex with 0x or in decimal");
}

uint64_t parse_size(std::string_view text) {
  std::string number = lower_case(text);
  unsigned shift = 0;
  for (const std::string_view tail : {"ib", "b", ""}) {
    for (const unsigned power : {1, 2, 3}) {
      const std::string unit = fmt::format("{}{}", " kmg"[power], tail);
      if (shift != 0 || !number.ends_with(unit)) continue;
      number.resize(number.size() - unit.size());
      shift = 10 * power;
    }
  }
  if (shift == 0) refuse_bare_hex(text, false);
  const std::optional<uint64_t> value = hex_or_decimal(number);
  if (!value || *value > UINT64_MAX >> shift) {
    throw UsageError(fmt::format("\"{}\" is not a size", text),
                     "write a whole number such as 4096, 0x1000, 512K or 8M");
  }
  return *value << shift;
}

}  // namespace piggy
