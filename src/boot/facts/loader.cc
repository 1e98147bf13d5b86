#include "boot/facts/loader.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/text.h"

namespace piggy::boot {
namespace {

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

// Whatever follows the month, such as "-rc1", is left.
std::optional<Release> parse_release(std::string_view text) {
  if (text.starts_with('v')) text.remove_prefix(1);
  Release release = {};
  if (text.size() < 7 || text[4] != '.') return std::nullopt;
  std::from_chars(text.data(), text.data() + 4, release.year);
  std::from_chars(text.data() + 5, text.data() + 7, release.month);
  if (release.year < 2008 || release.month < 1 || release.month > 12) return std::nullopt;
  return release;
}

}  // namespace

std::string to_string(Release release) {
  return fmt::format("{}.{:02}", release.year, release.month);
}

void Environment::set(std::string_view assignment) {
  const size_t equals = assignment.find('=');
  values_[std::string(trimmed(assignment.substr(0, equals)))] =
      trimmed(assignment.substr(equals + 1));
}

void Environment::read(std::string_view text) {
  text = without_byte_order_mark(text);
  if (text.find('\0') != std::string_view::npos || text.find('=') == std::string_view::npos) {
    throw Error("this is not text with lines of NAME=VALUE",
                "save what printenv or fw_printenv prints, as UTF-8");
  }
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    if (line.find('=') != std::string_view::npos) set(line);
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
}

std::optional<std::string> Environment::text(const std::string& name) const {
  const auto found = values_.find(name);
  if (found == values_.end() || found->second.empty()) return std::nullopt;
  return found->second;
}

std::optional<uint64_t> Environment::number(const std::string& name) const {
  const std::optional<std::string> value = text(name);
  if (!value) return std::nullopt;
  const char* end = value->data() + value->size();
  const size_t prefix = lower_case(*value).starts_with("0x") ? 2 : 0;
  uint64_t number = 0;
  const auto [stop, error] = std::from_chars(value->data() + prefix, end, number, 16);
  if (stop != end || error != std::errc{}) {
    throw UsageError(fmt::format("U-Boot's {} is \"{}\", which is not a hex number", name, *value),
                     fmt::format("give its value with --env {}=NUMBER", name));
  }
  return number;
}

Loader loader_named(std::string_view name) {
  constexpr std::string_view kPrefix = "u-boot-";
  const std::string word = lower_case(name);
  if (word == "plain") return {Loader::Kind::plain};
  if (word == "u-boot") return {Loader::Kind::u_boot};
  if (word.starts_with(kPrefix)) {
    if (const auto release = parse_release(std::string_view(word).substr(kPrefix.size()))) {
      return {Loader::Kind::u_boot, release};
    }
  }
  throw UsageError(fmt::format("\"{}\" is not a loader", name),
                   "write u-boot, u-boot with its release such as u-boot-2024.04, or plain for one "
                   "that only loads files and jumps");
}

}  // namespace piggy::boot
