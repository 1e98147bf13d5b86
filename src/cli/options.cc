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

Value checked_choice(const std::vector<std::string>& choices, const std::string& value) {
  const auto found = std::find(choices.begin(), choices.end(), lower_case(value));
  if (found != choices.end()) return {*found, static_cast<uint64_t>(found - choices.begin())};
  std::string list;
  for (const std::string& choice : choices) list += (list.empty() ? "" : ", ") + choice;
  throw UsageError(fmt::format("\"{}\" is not one of the choices", value), "choose from " + list);
}

Value checked_number(const Option& option, const std::string& value, uint64_t number) {
  if (number > option.maximum) {
    throw UsageError(option.field.takes == Takes::number
                         ? fmt::format("{} is over the limit of {}", value, option.maximum)
                         : fmt::format("{} is over the limit of {:#x}", value, option.maximum));
  }
  return {value, number};
}

Value value_of(const Option& option, const std::string& value) {
  switch (option.field.takes) {
    case Takes::choice: return checked_choice(option.field.choices, value);
    case Takes::number: return checked_number(option, value, parse_decimal(value));
    case Takes::address: return checked_number(option, value, parse_address(value));
    case Takes::size: return checked_number(option, value, parse_size(value));
    case Takes::input_file:
    case Takes::output_file:
      if (value.empty()) throw UsageError("the path is empty");
      break;
    case Takes::nothing:
    case Takes::text: break;
  }
  return {value};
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

Value checked_value(const Option& option, const std::string& word) {
  Value value = within(option.name, [&] { return value_of(option, word); });
  if (option.field.takes == Takes::input_file) value.file = job::InputFile(word);
  return value;
}

Field as_flag(bool& field) {
  return {Takes::nothing, [&field](const Value&) { field = true; }};
}

Field as_flag(std::optional<bool>& field, bool meaning) {
  return {Takes::nothing, [&field, meaning](const Value&) { field = meaning; }};
}

Field as_text(std::string& field) {
  return {Takes::text, [&field](const Value& value) { field = value.text; }};
}

Field as_text(std::optional<std::string>& field) {
  return {Takes::text, [&field](const Value& value) { field = value.text; }};
}

Field as_text(std::vector<std::string>& field) {
  return {Takes::text, [&field](const Value& value) { field.push_back(value.text); }, true};
}

Field as_input(job::InputFile& field) {
  return {Takes::input_file, [&field](const Value& value) { field = value.file; }};
}

Field as_input(std::vector<job::InputFile>& field) {
  return {Takes::input_file, [&field](const Value& value) { field.push_back(value.file); }, true};
}

Field as_output(std::string& field) { return {Takes::output_file, as_text(field).store}; }

Field as_choice(std::vector<std::string> words, std::function<void(const Value&)> store) {
  return {Takes::choice, std::move(store), false, std::move(words)};
}

}  // namespace piggy::cli
