#include "cli/command.h"

#include <unistd.h>

#include <algorithm>
#include <map>

#include "base/destination.h"
#include "cli/terminal.h"

namespace piggy::cli {
namespace {

struct Argument {
  const Option* option;
  Value value;
};

// Every word is checked, though the last one counts unless the option repeats.
void add_arguments(const Option& option, const std::vector<std::string>& words,
                   std::vector<Argument>& arguments) {
  if (words.empty() && !option.fallback.empty()) {
    arguments.push_back({&option, checked_value(option, option.fallback)});
  }
  for (const std::string& word : words) {
    Value value = checked_value(option, word);
    // A pipe that is named twice can be read only once.
    for (const Argument& earlier : arguments) {
      if (value.file && earlier.value.file.path() == word) value.file = earlier.value.file;
    }
    if (option.field.repeats || &word == &words.back())
      arguments.push_back({&option, std::move(value)});
  }
}

// Ordered by the names of their options.
std::vector<std::string> paths_of(const std::vector<Argument>& arguments, Takes kind) {
  std::multimap<std::string, std::string> ordered;
  for (const auto& [option, value] : arguments) {
    if (option->field.takes == kind) ordered.emplace(option->name, value.text);
  }
  std::vector<std::string> paths;
  paths.reserve(ordered.size());
  for (const auto& [name, path] : ordered) paths.push_back(path);
  return paths;
}

// Returns whether one of them is standard output.
bool check_outputs(const std::vector<Argument>& arguments) {
  const std::vector<std::string> outputs = paths_of(arguments, Takes::output_file);
  require_separate(outputs, paths_of(arguments, Takes::input_file));
  const auto printed = std::count_if(outputs.begin(), outputs.end(), is_standard_output);
  if (printed > 1) throw UsageError("standard output is named for two outputs");
  const bool takes_standard_output = printed == 1;
  if (takes_standard_output && isatty(STDOUT_FILENO) != 0) {
    throw UsageError("binary data is not written to a terminal", "name a file, or pipe it on");
  }
  return takes_standard_output;
}

}  // namespace

void CommandLine::read(const Options& options) {
  const Options all =
      joined({options,
              {{.name = "--threads",
                .field = as_number(workers_.threads),
                .help = "Use at most N threads (default: one a core)",
                .alias = "-j",
                .maximum = 1024},
               {.name = "--json", .field = as_flag(wants_json_), .help = "Report in JSON"}}});
  const std::vector<std::vector<std::string>> words = split(all);
  std::vector<Argument> arguments;
  for (size_t index = 0; index < all.size(); ++index)
    add_arguments(all[index], words[index], arguments);

  // From here on, an error too is reported in JSON.
  wants_json_ = !words.back().empty();
  takes_standard_output_ = check_outputs(arguments);
  for (const Argument& each : arguments) {
    within(each.option->name, [&] { each.option->field.store(each.value); });
  }
  workers_.progress = show_progress;
}

}  // namespace piggy::cli
