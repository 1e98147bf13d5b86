// Chooses a front end by the program's name, runs it, prints what it has to say, and exits.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/destination.h"
#include "cli/commands/commands.h"
#include "cli/cut_input.h"
#include "cli/drop_ins/link.h"
#include "cli/drop_ins/mkimage.h"
#include "cli/drop_ins/objcopy.h"
#include "cli/terminal.h"

namespace piggy::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;
constexpr unsigned kJsonVersion = 1;

// Returns whether one of the outputs takes standard output, so that the report must keep out of it.
bool check_outputs(const Invocation& invocation) {
  const std::vector<std::string> outputs = invocation.arguments.paths(Takes::output_file);
  require_separate(outputs, invocation.arguments.paths(Takes::input_file));
  const auto printed = std::count_if(outputs.begin(), outputs.end(), is_standard_output);
  if (printed > 1) throw UsageError("standard output is named for two outputs");
  const bool takes_standard_output = printed == 1;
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
    // -fuse-ld=NAME makes a compiler look for ld.NAME.
    {"ld.bfd", run_ld},
    {"ld.gold", run_ld},
    {"ld.lld", run_ld},
    {"ld.piggy", run_ld},
    {"piggy", run_piggy},
};

}  // namespace
}  // namespace piggy::cli

int main(int argc, char** argv) {
  piggy::cli::report_cut_inputs();
  const std::string_view name = argc > 0 ? argv[0] : "";
  for (const piggy::cli::FrontEnd& front_end : piggy::cli::kFrontEnds) {
    if (name.ends_with(front_end.name)) return front_end.run(argc, argv);
  }
  return piggy::cli::run_piggy(argc, argv);
}
