#include "script/source.h"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "base/text.h"

namespace piggy::script {
namespace {

// A preprocessed script can have lines of many kilobytes, so only this much is shown either side.
constexpr size_t kContext = 70;

bool continues_character(char c) { return (static_cast<uint8_t>(c) & 0xc0) == 0x80; }

size_t width(std::string_view text) {
  return text.size() - std::count_if(text.begin(), text.end(), continues_character);
}

// The parts of the line before and after the place.
std::pair<std::string_view, std::string_view> split_line(Location location) {
  const std::string_view text = location.source->text;
  const std::string_view before = text.substr(0, location.offset);
  const std::string_view after = text.substr(location.offset);
  return {before.substr(before.find_last_of("\r\n") + 1),
          after.substr(0, after.find_first_of("\r\n"))};
}

std::string shown(std::string_view part) {
  std::string text(part);
  std::replace(text.begin(), text.end(), '\t', ' ');
  return printable(text);
}

}  // namespace

std::string to_string(Location location) {
  if (!location.source) return {};
  const std::vector<uint32_t>& ends = location.source->line_ends;
  const auto line = 1 + (std::ranges::lower_bound(ends, location.offset) - ends.begin());
  return fmt::format("{}:{}:{}", location.source->name, line,
                     1 + width(split_line(location).first));
}

Diagnostic diagnose(Severity severity, Location location, const std::string& message,
                    std::string help) {
  if (!location.source) return {severity, message, {}, std::move(help)};
  auto [before, after] = split_line(location);
  before.remove_prefix(std::min(before.find_first_not_of(" \t"), before.size()));
  const std::string left = before.size() > kContext
                               ? "..." + shown(before.substr(before.size() - kContext))
                               : shown(before);
  const std::string right =
      after.size() > kContext ? shown(after.substr(0, kContext)) + "..." : shown(after);
  return {severity,
          to_string(location) + ": " + message,
          {left + right, std::string(width(left), ' ') + '^'},
          std::move(help)};
}

void fail_at(Location location, const std::string& message, std::string help) {
  Diagnostic found = diagnose(Severity::error, location, message, std::move(help));
  throw Error(std::move(found.message), std::move(found.help), std::move(found.details));
}

}  // namespace piggy::script
