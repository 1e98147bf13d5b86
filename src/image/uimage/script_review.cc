#include "image/uimage/script_review.h"

#include <fmt/core.h>

#include <algorithm>

#include "image/nest/identify.h"

namespace piggy::image {
namespace {

using namespace std::string_view_literals;

struct Finding {
  std::string message, help;
};

std::optional<Finding> wrong_form(ByteView script, std::string_view text) {
  const Kind kind = identify(script);
  if (kind != Kind::unknown && kind != Kind::empty) {
    return Finding{
        fmt::format("the script is {}, and U-Boot runs only plain text", describe(script)),
        "give the text of the commands; piggy unpack takes that out of a boot.scr"};
  }
  const size_t zero = text.find('\0');
  const bool is_wide = zero < 2 && text.substr(zero).size() > 2 && text[zero + 2] == '\0';
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff") || is_wide) {
    return Finding{"the script is in UTF-16, which U-Boot cannot run",
                   "save it as UTF-8 without a byte order mark, and with LF line ends"};
  }
  if (zero == std::string_view::npos) return std::nullopt;
  return Finding{fmt::format("U-Boot stops at the zero byte in line {} of the script",
                             std::count(text.begin(), text.begin() + zero, '\n') + 1),
                 "give the commands as plain text"};
}

// What the shell looks at for spaces and quotes: the line without its quoted text and its comment.
std::string bare_part_of(std::string_view line) {
  std::string bare;
  char quote = 0;
  for (const char letter : line) {
    if (quote != 0) {
      if (letter == quote) quote = 0;
    } else if (letter == '"' || letter == '\'') {
      quote = letter;
    } else if (letter == '#' && (bare.empty() || bare.back() == ' ' || bare.back() == '\t')) {
      break;
    } else {
      bare += letter;
    }
  }
  return bare;
}

std::optional<Finding> fault_in(std::string_view line, size_t number) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  const size_t carriage_return = line.find('\r');
  const bool only_ends_comment = line.starts_with('#') && carriage_return == line.size() - 1;
  if (carriage_return != std::string_view::npos && !only_ends_comment) {
    return Finding{fmt::format("line {} of the script ends in a carriage return ({}), which "
                               "U-Boot takes for part of the command",
                               number, carriage_return == line.size() - 1 ? "CRLF" : "CR"),
                   "save it with LF line ends; dos2unix converts it"};
  }
  constexpr std::pair<std::string_view, std::string_view> kLookAlikes[] = {
      {"\u00a0", "a no-break space"},  {"\u200b", "a zero-width space"},
      {"\ufeff", "a byte order mark"}, {"\x1a", "DOS's end-of-file mark"},
      {"\u201c", "a curly quote"},     {"\u2018", "a curly quote"}};
  const std::string bare = bare_part_of(line);
  if (bare.starts_with("echo ") && bare.find(';') == std::string::npos) return std::nullopt;
  for (const auto& [bytes, name] : kLookAlikes) {
    if (bare.find(bytes) == std::string::npos) continue;
    return Finding{
        fmt::format("line {} of the script has {}, which U-Boot takes for part of a word", number,
                    name),
        "write that line in plain ASCII"};
  }
  return std::nullopt;
}

std::vector<Finding> faults_in(ByteView script) {
  // Zeros after the last command do no harm.
  std::string_view text = script.text();
  text = text.substr(0, text.find_last_not_of('\0') + 1);
  if (const std::optional<Finding> finding = wrong_form(script, text)) return {*finding};

  std::vector<Finding> findings;
  if (constexpr auto kMark = "\ufeff"sv; text.starts_with(kMark)) {
    findings.push_back(
        {"the script starts with a byte order mark (BOM), so U-Boot fails on its first line",
         "save it as UTF-8 without one"});
    text.remove_prefix(kMark.size());
  }
  for (size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    if (const std::optional<Finding> finding = fault_in(line, number)) {
      findings.push_back(*finding);
      break;
    }
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return findings;
}

}  // namespace

void review_script(ByteView script, Diagnostics& diagnostics, Severity fatal) {
  for (Finding& finding : faults_in(script)) {
    diagnostics.add({fatal, std::move(finding.message), {}, std::move(finding.help)});
  }
}

}  // namespace piggy::image
