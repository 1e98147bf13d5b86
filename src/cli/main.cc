// Chooses a front end by the program's name, runs it, prints what it has to say, and exits.
#include <fmt/core.h>

#include <cstdio>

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
  return Json(fields).text();
}

int run_piggy(int argc, char** argv) {
  if (argc > 1 && std::string_view(argv[1]) == "link") return run_link(argc - 1, argv + 1);
  CommandLine line(all_commands(), argc, argv);
  Diagnostics diagnostics;
  Report report;
  int failure = kFailure;
  try {
    report = line.command().run(line, diagnostics);
  } catch (const Answer& answer) {
    report.text = answer.text;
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

  std::FILE* destination = line.takes_standard_output() ? stderr : stdout;
  const bool json = line.wants_json();
  if (json) report.text = json_of(line.command(), report, diagnostics);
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
