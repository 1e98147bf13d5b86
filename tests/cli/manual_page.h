// Reads a page of the manual as a list of steps, and compares what it shows with what was printed.
//
//   - An indented line after "$ " is a command, and the rest of its block is all that it prints, on
//     both streams. A line of "..." stands for any number of lines.
//   - An indented line that starts with one of kProgramsToRun is a command whose output is not
//   shown.
//   - A fenced block after a line that ends in "`NAME`:" is a file that the reader saves.
//   - "<!-- varies: 6.1.195 3,042,368 -->" before a block lists the values in it that change when
//     Debian updates the kernel or a compiler. Each stands for any one value, and the spaces of its
//     line may differ. All else must match to the letter.
#pragma once

#include <algorithm>
#include <cctype>
#include <iterator>
#include <set>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include "support/scratch.h"

namespace piggy::test::manual {

using Lines = std::vector<std::string>;
using Values = std::set<std::string>;

struct Step {
  std::string command;
  bool shows_output = false;
  Lines output{};
  Values varying{};
};

// Not those that build, test or measure the whole project.
constexpr std::string_view kProgramsToRun[] = {"piggy ",
                                               "piggy-",
                                               "build/piggy ",
                                               "tools/count-decoder ",
                                               "tools/qemu-boot ",
                                               "make -C ",
                                               "arm-none-eabi-",
                                               "openssl ",
                                               "mkdir "};

// The lines of `text`, less the blanks at their ends, which a page cannot show.
inline Lines lines_of(std::string_view text) {
  Lines lines;
  std::istringstream stream{std::string(text)};
  for (std::string line; std::getline(stream, line);) {
    lines.push_back(line.erase(line.find_last_not_of(" \r") + 1));
  }
  while (!lines.empty() && lines.back().empty()) lines.pop_back();
  return lines;
}

class PageReader {
 public:
  explicit PageReader(std::string_view page) : lines_(lines_of(page)) {}

  std::vector<Step> steps() && {
    while (next_ < lines_.size()) {
      const std::string& line = lines_[next_++];
      if (line.starts_with("<!-- varies:")) {
        read_varying(line);
      } else if (line.starts_with("```")) {
        read_file_block();
      } else if (line.starts_with("    ")) {
        read_command(line.substr(4));
      } else if (!line.empty()) {
        prose_ = line;
        varying_.clear();
      }
    }
    return std::move(steps_);
  }

 private:
  void read_varying(std::string comment) {
    while (!comment.ends_with("-->")) comment += ' ' + lines_.at(next_++);
    const size_t start = comment.find(':') + 1;
    std::istringstream words(comment.substr(start, comment.rfind("-->") - start));
    varying_ = Values(std::istream_iterator<std::string>(words), {});
  }

  void read_file_block() {
    std::string content;
    while (lines_.at(next_++) != "```") content += lines_[next_ - 1] + '\n';
    if (!prose_.ends_with("`:")) return;
    const std::string before = prose_.substr(0, prose_.size() - 2);
    const std::string name = before.substr(before.rfind('`') + 1);
    steps_.push_back({"printf %s " + shell_quoted(content) + " >" + shell_quoted(name)});
  }

  void read_command(std::string line) {
    while (line.ends_with('\\')) line += '\n' + lines_.at(next_++);
    const auto starts_line = [&](std::string_view start) { return line.starts_with(start); };
    if (line.starts_with("$ ")) {
      steps_.push_back({line.substr(2), true, read_output(), varying_});
    } else if (std::ranges::any_of(kProgramsToRun, starts_line)) {
      steps_.push_back({line});
    }
  }

  Lines read_output() {
    std::string text;
    for (; next_ < lines_.size() && !lines_[next_].starts_with("    $ "); ++next_) {
      const std::string& line = lines_[next_];
      if (!line.empty() && !line.starts_with("    ")) break;
      text += (line.empty() ? line : line.substr(4)) + '\n';
    }
    return lines_of(text);
  }

  Lines lines_;
  size_t next_ = 0;
  std::string prose_;  // its last line so far
  Values varying_;
  std::vector<Step> steps_;
};

// Cuts a line into words, numbers such as 6.1.195 or 3,042,368, bars such as ..##, and other signs.
inline Lines values_in(const std::string& line) {
  const auto is_word = [&](size_t at) {
    return std::isalnum(static_cast<unsigned char>(line[at])) != 0;
  };
  const auto is_one_of = [&](size_t at, std::string_view signs) {
    return signs.find(line[at]) != std::string_view::npos;
  };
  Lines values;
  for (size_t start = 0, end = 0; (start = line.find_first_not_of(' ', end)) < line.size();) {
    end = start + 1;
    if (is_one_of(start, ".#=X") && is_one_of(end, ".#=X")) {
      while (is_one_of(end, ".#=X")) ++end;
    } else if (is_word(start)) {
      while (is_word(end) || (is_one_of(end, ".,") && is_word(end + 1))) ++end;
    }
    values.push_back(line.substr(start, end - start));
  }
  return values;
}

inline bool line_matches(const std::string& shown, const std::string& printed,
                         const Values& varying) {
  const Lines values = values_in(shown);
  const auto varies = [&](const std::string& value) { return varying.contains(value); };
  if (std::ranges::none_of(values, varies)) return shown == printed;
  return std::ranges::equal(values, values_in(printed),
                            [&](const auto& a, const auto& b) { return a == b || varies(a); });
}

inline bool matches(std::span<const std::string> shown, std::span<const std::string> printed,
                    const Values& varying) {
  if (shown.empty()) return printed.empty();
  if (shown[0] == "...") {
    for (size_t skipped = 0; skipped <= printed.size(); ++skipped) {
      if (matches(shown.subspan(1), printed.subspan(skipped), varying)) return true;
    }
    return false;
  }
  return !printed.empty() && line_matches(shown[0], printed[0], varying) &&
         matches(shown.subspan(1), printed.subspan(1), varying);
}

}  // namespace piggy::test::manual
