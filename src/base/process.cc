#include "base/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <sstream>

namespace piggy {
namespace {

std::vector<char*> as_arguments(std::vector<std::string>& words) {
  std::vector<char*> arguments(words.size() + 1);
  for (size_t index = 0; index < words.size(); ++index) arguments[index] = words[index].data();
  return arguments;
}

bool succeeds(pid_t child) {
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

MemoryFile::MemoryFile() : descriptor_(memfd_create("piggy", 0)) {
  if (descriptor_.number() < 0) fail_to("make", "a file in memory");
}

std::string MemoryFile::path() const { return fmt::format("/dev/fd/{}", descriptor_.number()); }

void MemoryFile::write(ByteView bytes) const {
  if (::write(descriptor_.number(), bytes.data(), bytes.size()) !=
      static_cast<ssize_t>(bytes.size())) {
    throw std::bad_alloc();
  }
}

std::optional<bool> run_command(std::vector<std::string> words, const MemoryFile* output) {
  const std::vector<char*> arguments = as_arguments(words);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (output != nullptr) {
    posix_spawn_file_actions_adddup2(&actions, output->number(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output->number(), STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    errno = error;
    return std::nullopt;
  }
  return succeeds(child);
}

std::optional<std::string> answer_of(std::vector<std::string> words) {
  const MemoryFile answer;
  if (!run_command(std::move(words), &answer).value_or(false)) return std::nullopt;
  return std::string(read_file(answer.path()).bytes().text());
}

std::optional<FileContent> run_apart(const std::function<void(const MemoryFile&)>& work) {
  const MemoryFile result;
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child < 0) fail_to("start", "a second process");
  if (child != 0) return succeeds(child) ? std::optional(read_file(result.path())) : std::nullopt;
  try {
    work(result);
  } catch (...) {
    _exit(1);
  }
  std::fflush(nullptr);
  _exit(0);
}

void become_command(std::vector<std::string> words) {
  const std::vector<char*> arguments = as_arguments(words);
  execvp(arguments[0], arguments.data());
  fail_to("run it", words.front());
}

std::vector<std::string> programs_named(const std::string& name, const char* variable) {
  std::istringstream folders(environment_variable(variable));
  std::vector<std::string> found;
  for (std::string folder; std::getline(folders, folder, ':');) {
    const std::filesystem::path path = std::filesystem::path(folder.empty() ? "." : folder) / name;
    std::error_code missing;
    if (is_regular_file(path, missing) && access(path.c_str(), X_OK) == 0) found.push_back(path);
  }
  return found;
}

std::string environment_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value != nullptr ? value : "";
}

bool can_be_read_again(const std::string& path) {
  std::error_code missing;
  const std::filesystem::file_status status = std::filesystem::status(path, missing);
  return path != "-" && (is_regular_file(status) || is_block_file(status));
}

}  // namespace piggy
