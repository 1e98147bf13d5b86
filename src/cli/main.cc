// Chooses a front end by the program's name, runs it, prints what it has to say, and exits.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "cli/commands.h"
#include "cli/link.h"
#include "cli/mkimage.h"
#include "cli/objcopy.h"
#include "cli/terminal.h"

namespace piggy::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;
constexpr unsigned kJsonVersion = 1;

std::vector<std::string> paths_of(const Invocation& invocation, Takes kind) {
  std::vector<std::string> paths;
  for (const Option& option : invocation.command->options) {
    if (option.takes != kind) continue;
    for (const std::string& path : invocation.arguments.all(option.name)) paths.push_back(path);
  }
  return paths;
}

bool same_file(const std::string& a, const std::string& b) {
  std::error_code missing;
  return std::filesystem::equivalent(a, b, missing) && std::filesystem::is_regular_file(a, missing);
}

// Returns whether one of the outputs takes standard output, so that the report must keep out of it.
bool check_outputs(const Invocation& invocation) {
  bool takes_standard_output = false;
  const std::vector<std::string> outputs = paths_of(invocation, Takes::output_file);
  for (const std::string& output : outputs) {
    takes_standard_output |= is_standard_output(output);
    if (std::count(outputs.begin(), outputs.end(), output) > 1) {
      throw UsageError(fmt::format("{} is named for two outputs", output));
    }
    for (const std::string& input : paths_of(invocation, Takes::input_file)) {
      if (same_file(input, output)) {
        throw UsageError(fmt::format("{} is both an input and the output", output),
                         "name another output");
      }
    }
  }
  if (takes_standard_output && isatty(STDOUT_FILENO) != 0) {
    throw UsageError("binary data is not written to a terminal", "name a file, or pipe it on");
  }
  return takes_standard_output;
}

std::string json_of(const Command& command, const Report& report, const Diagnostics& diagnostics) {
  Json::List list;
  for (const Diagnostic& each : diagnostics.all()) {
    list.emplace_back(
        Json::Fields{{"severity", to_string(each.severity)},
                     {"message", each.message},
                     {"details", Json::List(each.details.begin(), each.details.end())},
                     {"help", each.help}});
  }
  Json::Fields fields = {
      {"version", kJsonVersion}, {"command", command.name}, {"ok", !diagnostics.has_errors()}};
  fields.insert(fields.end(), report.fields.begin(), report.fields.end());
  fields.emplace_back("diagnostics", list);
  return to_string(Json(fields));
}

int run_piggy(int argc, char** argv) {
  if (argc > 1 && std::string_view(argv[1]) == "link") return run_link(argc - 1, argv + 1);
  const std::vector<Command> commands = all_commands();
  Invocation invocation;
  Diagnostics diagnostics;
  Report report;
  std::FILE* destination = stdout;
  int failure = kFailure;
  try {
    invocation = parse_command_line(commands, argc, argv);
    report.text = invocation.text;
    if (invocation.command != nullptr) {
      if (check_outputs(invocation)) destination = stderr;
      report = invocation.command->run(invocation.arguments, diagnostics);
    }
  } catch (const UsageError& error) {
    diagnostics.add(error.diagnostic());
    failure = kWrongUsage;
  } catch (const Error& error) {
    diagnostics.add(error.diagnostic());
  } catch (const std::bad_alloc&) {
    diagnostics.add({Severity::error, "out of memory", {}, "try fewer threads, with --threads"});
  } catch (const std::exception& error) {
    diagnostics.add({Severity::error, error.what()});
  }

  const bool json = invocation.arguments.has("--json");
  if (json) report.text = json_of(*invocation.command, report, diagnostics);
  if (!json || destination != stderr) {
    for (const Diagnostic& diagnostic : diagnostics.all()) print(diagnostic);
  }
  if (std::fputs(report.text.c_str(), destination) < 0 || std::fflush(destination) != 0) {
    print({Severity::error, fmt::format("cannot write the report: {}", std::strerror(errno))});
    return kFailure;
  }
  return diagnostics.has_errors() ? failure : 0;
}

// A drop-in has another tool's flags, messages and exit statuses. It is chosen when the name that
// the program was started by ends in its own: "mkimage" would serve for piggy-mkimage too.
struct FrontEnd {
  std::string_view name;
  int (*run)(int argc, char** argv);
};

constexpr FrontEnd kFrontEnds[] = {
    {"mkimage", run_mkimage},
    {"objcopy", run_objcopy},
    {"ld", run_ld},
    {"piggy", run_piggy},
};

}  // namespace
}  // namespace piggy::cli

int main(int argc, char** argv) {
  const std::string_view name = argc > 0 ? argv[0] : "";
  for (const piggy::cli::FrontEnd& front_end : piggy::cli::kFrontEnds) {
    if (name.ends_with(front_end.name)) return front_end.run(argc, argv);
  }
  return piggy::cli::run_piggy(argc, argv);
}
