#include "cli/drop_ins/hand_over.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "base/file.h"
#include "base/process.h"
#include "cli/terminal.h"

namespace piggy::cli {
namespace {

constexpr const char* kChosenLinker = "PIGGY_OTHER_LD";
// Set for that linker, in case it is a script that leads back here.
constexpr const char* kHandedOver = "PIGGY_HANDED_OVER";

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// A name with a slash is a path.
std::vector<std::string> paths_of(const std::string& name) {
  return name.find('/') != std::string::npos ? std::vector{name} : programs_named(name);
}

std::vector<std::string> candidates(const std::string& own_name, const link::Options& options) {
  if (const std::string chosen = variable(kChosenLinker); !chosen.empty()) return paths_of(chosen);

  // gcc lists its own folders for its children.
  std::vector<std::string> all = programs_named("ld", "COMPILER_PATH");
  std::vector<std::string> names;
  if (const std::string prefix = variable("CROSS_COMPILE"); !prefix.empty())
    names.push_back(prefix + "ld");
  // A plain ld is for the host. The name may also be arm-none-eabi-ld, or ld.lld, which clang
  // expects.
  if (own_name.starts_with("arm") || own_name == "ld.lld") names.push_back(own_name);
  const bool is_for_linux = options.arm.target2 == link::arm::Target2::got_relative;
  if (!is_for_linux) names.emplace_back("arm-none-eabi-ld");
  names.insert(names.end(), {"arm-linux-gnueabihf-ld", "arm-linux-gnueabi-ld", "arm-none-eabi-ld"});
  for (const std::string& name : names) {
    for (std::string& path : paths_of(name)) all.push_back(std::move(path));
  }
  return all;
}

// Only asking tells a copy of piggy, or a script that runs it, from another linker.
bool is_other_linker(const std::string& path) {
  const MemoryFile answer;
  return run_command({path, "--version"}, &answer).value_or(false) &&
         !read_file(answer.path()).bytes().find("piggy");
}

}  // namespace

Diagnostic hand_over(const Unsupported& cause, const link::Options& options,
                     std::span<char* const> command_line) {
  Diagnostic refusal = cause.diagnostic();
  if (options.own_option) {
    refusal.details.push_back(
        fmt::format("with {}, no other linker takes over", *options.own_option));
    return refusal;
  }
  std::vector<std::string> words(command_line.begin(), command_line.end());
  const std::string own_name = std::filesystem::path(words.front()).filename();
  for (const std::string& path : candidates(own_name, options)) {
    if (!variable(kHandedOver).empty() || !is_other_linker(path)) continue;
    words.front() = path;
    print({Severity::note, fmt::format("{}; piggy hands the link to {}", refusal.message,
                                       std::filesystem::path(path).lexically_normal().native())});
    setenv(kHandedOver, "1", 1);
    become_command(std::move(words));
  }
  refusal.details.push_back(
      fmt::format("no other linker is there to take over; {} can name one", kChosenLinker));
  return refusal;
}

}  // namespace piggy::cli
