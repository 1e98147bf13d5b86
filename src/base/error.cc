#include "base/error.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace piggy {

Error::Error(std::string message, std::string help, std::vector<std::string> details)
    : diagnostic_{Severity::error, std::move(message), std::move(details), std::move(help)} {}

void Error::found_in(std::string_view place) {
  diagnostic_.message.insert(0, std::string(place) + ": ");
}

void Diagnostics::add(Diagnostic diagnostic) { all_.push_back(std::move(diagnostic)); }

void Diagnostics::note(std::string message, std::string help) {
  add({Severity::note, std::move(message), {}, std::move(help)});
}

void Diagnostics::warn(std::string message, std::string help) {
  add({Severity::warning, std::move(message), {}, std::move(help)});
}

bool Diagnostics::has_errors() const {
  return std::any_of(all_.begin(), all_.end(),
                     [](const Diagnostic& each) { return each.severity == Severity::error; });
}

std::string_view to_string(Severity severity) {
  switch (severity) {
    case Severity::note: return "note";
    case Severity::warning: return "warning";
    case Severity::error: break;
  }
  return "error";
}

std::string to_string(const Diagnostic& diagnostic) {
  std::string text =
      fmt::format("{}: {}\n", to_string(diagnostic.severity), printable(diagnostic.message));
  for (const std::string& line : diagnostic.details) text += fmt::format("  {}\n", printable(line));
  if (!diagnostic.help.empty()) text += fmt::format("help: {}\n", printable(diagnostic.help));
  return text;
}

}  // namespace piggy
