#include "cli/drop_ins/hand_over.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "base/process.h"
#include "cli/terminal.h"

namespace piggy::cli {
namespace {

// The tools that have been started on the way to this process, a line each. If one was a script
// that leads back here, the search goes on past it.
constexpr const char* kHandedOver = "PIGGY_HANDED_OVER";

std::vector<std::string> candidates(const OtherTool& tool) {
  const std::string chosen = environment_variable(tool.variable);
  std::vector<std::string> paths;
  for (const std::string& name : chosen.empty() ? tool.names : std::vector{chosen}) {
    if (name.find('/') != std::string::npos) {
      paths.push_back(name);
    } else {
      for (std::string& path : programs_named(name)) paths.push_back(std::move(path));
    }
  }
  return paths;
}

// Only asking tells a copy of piggy, or a script that runs it, from another tool.
bool is_another(const OtherTool& tool, const std::string& path) {
  const std::optional<std::string> version = answer_of({path, tool.version_flag});
  return version && version->find("piggy") == std::string::npos;
}

}  // namespace

Diagnostic hand_over(const Unsupported& cause, const OtherTool& tool,
                     std::vector<std::string> command_line) {
  Diagnostic refusal = cause.diagnostic();
  std::string tried = environment_variable(kHandedOver);
  for (const std::string& path : candidates(tool)) {
    const std::string line = fmt::format("\n{}\n", path);
    if (tried.find(line) != std::string::npos) continue;
    // Before the questions, since they may lead back here too.
    tried += line;
    setenv(kHandedOver, tried.c_str(), 1);
    if (!is_another(tool, path) || (tool.can_do_it && !tool.can_do_it(path))) continue;
    command_line.front() = path;
    print({Severity::note, fmt::format("{}; piggy hands {} to {}", refusal.message, tool.work,
                                       std::filesystem::path(path).lexically_normal().native())});
    become_command(std::move(command_line));
  }
  refusal.details.push_back(
      fmt::format("no other {} is there to take over; {} can name one", tool.kind, tool.variable));
  return refusal;
}

}  // namespace piggy::cli
