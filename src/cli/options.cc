#include "cli/options.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/text.h"

namespace piggy::cli {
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

std::string checked_choice(const Option& option, const std::string& value) {
  std::string word = lower_case(value);
  if (std::find(option.choices.begin(), option.choices.end(), word) != option.choices.end()) {
    return word;
  }
  std::string list;
  for (const std::string& choice : option.choices) list += (list.empty() ? "" : ", ") + choice;
  throw UsageError(fmt::format("\"{}\" is not one of the choices", value), "choose from " + list);
}

std::string checked_number(const Option& option, const std::string& value, uint64_t number) {
  if (number > option.maximum) {
    throw UsageError(option.takes == Takes::number
                         ? fmt::format("{} is over the limit of {}", value, option.maximum)
                         : fmt::format("{} is over the limit of {:#x}", value, option.maximum));
  }
  return option.takes == Takes::address ? fmt::format("{:#x}", number) : std::to_string(number);
}

std::string canonical(const Option& option, const std::string& value) {
  switch (option.takes) {
    case Takes::nothing: return "on";
    case Takes::choice: return checked_choice(option, value);
    case Takes::number: return checked_number(option, value, parse_decimal(value));
    case Takes::address: return checked_number(option, value, parse_address(value));
    case Takes::size: return checked_number(option, value, parse_size(value));
    case Takes::input_file:
    case Takes::output_file:
      if (value.empty()) throw UsageError("the path is empty");
      break;
    case Takes::text: break;
  }
  return value;
}

}  // namespace

Options joined(std::initializer_list<Options> groups) {
  Options all;
  for (const Options& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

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

uint64_t parse_decimal(std::string_view text) {
  if (const auto value = digits(text, 10)) return *value;
  throw UsageError(fmt::format("\"{}\" is not a whole decimal number", text));
}

void Arguments::add(const Option& option, const std::string& value) {
  std::string checked = within(option.name, [&] { return canonical(option, value); });
  std::vector<std::string>& values = values_[option.name];
  if (!option.repeats) values.clear();
  values.push_back(std::move(checked));
  kinds_[option.name] = option.takes;
}

std::vector<std::string> Arguments::all(const std::string& name) const {
  return has(name) ? values_.at(name) : std::vector<std::string>{};
}

std::string Arguments::text(const std::string& name) const {
  return has(name) ? values_.at(name).back() : "";
}

std::optional<uint64_t> Arguments::number(const std::string& name) const {
  return hex_or_decimal(text(name));
}

std::vector<std::string> Arguments::paths(Takes kind) const {
  std::vector<std::string> paths;
  for (const auto& [name, values] : values_) {
    if (kinds_.at(name) == kind) paths.insert(paths.end(), values.begin(), values.end());
  }
  return paths;
}

ByteView Arguments::file(const std::string& name, size_t index) const {
  const std::string& path = values_.at(name).at(index);
  if (!files_.contains(path)) files_[path] = read_file(path);
  return files_[path].bytes();
}

}  // namespace piggy::cli
