#include "base/destination.h"

#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <tuple>

#include "base/descriptor.h"

namespace piggy {
namespace {

namespace fs = std::filesystem;
using Way = Destination::Way;

// A device and an inode; for a file that is not there yet, those of its folder, and its name.
using Identity = std::tuple<dev_t, ino_t, std::string>;

Identity identity_of(const struct stat& status) { return {status.st_dev, status.st_ino, ""}; }

std::optional<struct stat> status_of(const std::string& path, int descriptor_for_dash) {
  struct stat status {};
  const int result =
      path == "-" ? fstat(descriptor_for_dash, &status) : stat(path.c_str(), &status);
  return result == 0 ? std::optional(status) : std::nullopt;
}

fs::path folder_of(const fs::path& path) { return path.parent_path() / "."; }

Identity identity_of(const Destination& destination) {
  if (destination.old) return identity_of(*destination.old);
  const fs::path path = destination.path;
  struct stat folder {};
  if (stat(folder_of(path).c_str(), &folder) != 0) return {0, 0, fs::weakly_canonical(path)};
  return {folder.st_dev, folder.st_ino, path.filename()};
}

std::optional<Identity> identity_of_plain_input(const std::string& path) {
  const auto status = status_of(path, STDIN_FILENO);
  return status && S_ISREG(status->st_mode) ? std::optional(identity_of(*status)) : std::nullopt;
}

// The text of a link in /proc only describes an open file, which may have no name any more.
bool stands_for_open_file(const fs::path& link) {
  struct statfs system {};
  return statfs(folder_of(link).c_str(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

// Two writes to a pipe, a terminal or one descriptor follow each other, and both arrive.
bool is_stream(const Destination& destination) {
  return destination.way != Way::replace && !(destination.old && S_ISBLK(destination.old->st_mode));
}

std::string also_known_as(const std::string& name, const std::string& other) {
  return name == other ? "" : fmt::format(" (it is the same file as {})", other);
}

}  // namespace

Destination destination_of(const std::string& path) {
  constexpr int kMostLinks = 40;  // as in Linux
  const auto old = status_of(path, STDOUT_FILENO);
  const bool is_plain = old && S_ISREG(old->st_mode);
  if (path == "-") return {Way::descriptor, path, STDOUT_FILENO, old};

  fs::path target = path;
  std::error_code missing;
  for (int links = 0; fs::is_symlink(target, missing); ++links) {
    if (stands_for_open_file(target)) {
      if (fs::equivalent(folder_of(target), "/proc/self/fd", missing)) {
        return {Way::descriptor, target, std::atoi(target.filename().c_str()), old};
      }
      return {is_plain ? Way::append : Way::open, target, -1, old};
    }
    errno = ELOOP;
    if (links == kMostLinks) fail_to("write", path);
    target = target.parent_path() / fs::read_symlink(target);
  }
  const auto printed = status_of("-", STDOUT_FILENO);
  if (is_plain && printed && identity_of(*old) == identity_of(*printed)) {
    return {Way::descriptor, target, STDOUT_FILENO, old};
  }
  return {old && !is_plain ? Way::open : Way::replace, target, -1, old};
}

bool overwrites(const std::string& output, const std::string& input) {
  return identity_of_plain_input(input) == identity_of(destination_of(output));
}

void require_separate(std::span<const std::string> outputs, std::span<const std::string> inputs) {
  struct Output {
    const std::string* name;
    bool is_stream;
  };
  std::map<Identity, Output> written;
  bool any_is_there = false;
  for (const std::string& output : outputs) {
    const Destination destination = destination_of(output);
    any_is_there |= destination.old.has_value();
    const auto [first, is_new] =
        written.emplace(identity_of(destination), Output{&output, is_stream(destination)});
    if (is_new || (first->second.is_stream && is_stream(destination))) continue;
    throw UsageError(fmt::format("{} is named for two outputs{}", output,
                                 also_known_as(output, *first->second.name)),
                     "give each output a file of its own");
  }
  if (!any_is_there) return;
  for (const std::string& input : inputs) {
    const std::optional<Identity> identity = identity_of_plain_input(input);
    if (!identity || !written.contains(*identity)) continue;
    const std::string& output = *written.at(*identity).name;
    throw UsageError(fmt::format("{} is both an input and an output{}", output,
                                 also_known_as(output, input == "-" ? "standard input" : input)),
                     "name another output");
  }
}

}  // namespace piggy
