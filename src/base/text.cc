#include "base/text.h"

#include <fmt/core.h>

#include <array>
#include <cctype>
#include <charconv>
#include <clocale>
#include <cwchar>
#include <cwctype>

#include "base/error.h"

namespace piggy {
namespace {

// These reorder the text around them, so a name could pass for another.
bool changes_direction(wchar_t character) {
  return (character >= 0x202a && character <= 0x202e) ||
         (character >= 0x2066 && character <= 0x2069);
}

}  // namespace

std::string printable(std::string_view text) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(utf8);
  std::string result;
  while (!text.empty()) {
    std::mbstate_t state{};
    wchar_t character = 0;
    size_t length = std::mbrtowc(&character, text.data(), text.size(), &state);
    if (length <= text.size() && std::iswprint(character) && !changes_direction(character)) {
      result += text.substr(0, length);
    } else {
      length = 1;
      result += fmt::format("\\x{:02x}", static_cast<uint8_t>(text[0]));
    }
    text.remove_prefix(length);
  }
  uselocale(previous);
  return result;
}

std::string with_commas(uint64_t number) {
  if (number < 1000) return std::to_string(number);
  return fmt::format("{},{:03}", with_commas(number / 1000), number % 1000);
}

std::string human_size(uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} byte{}", bytes, bytes == 1 ? "" : "s");
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB"};
  size_t unit = 0;
  uint64_t scale = 1024;
  for (; unit + 1 < kUnits.size() && bytes / scale >= 1024; ++unit) scale *= 1024;
  const bool whole = bytes % scale == 0 || bytes / scale >= 100;
  return fmt::format("{:.{}f} {}", static_cast<double>(bytes) / static_cast<double>(scale),
                     whole ? 0 : 1, kUnits[unit]);
}

std::string human_time(double seconds) {
  return seconds < 0.9995 ? fmt::format("{:.0f} ms", seconds * 1000)
                          : fmt::format("{:.2f} s", seconds);
}

std::string alternatives(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) {
    text += (text.empty() ? "" : &word == &words.back() ? " or " : ", ") + word;
  }
  return text;
}

uint64_t parse_decimal(std::string_view text) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc{} && end == text.data() + text.size()) return value;
  throw UsageError(fmt::format("\"{}\" is not a whole decimal number", text));
}

std::string hex_of(ByteView bytes) {
  std::string digits;
  for (const uint8_t byte : bytes) digits += fmt::format("{:02x}", byte);
  return digits;
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result)
    letter = static_cast<char>(std::tolower(static_cast<uint8_t>(letter)));
  return result;
}

}  // namespace piggy
