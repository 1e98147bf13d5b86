#include "support/scratch.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "base/error.h"
#include "base/file.h"

namespace piggy::test {

std::string shell_quoted(std::string_view text) {
  std::string result = "'";
  for (const char letter : text) result += letter == '\'' ? "'\\''" : std::string(1, letter);
  return result + "'";
}

Scratch::Scratch() : folder_(std::filesystem::temp_directory_path() / "piggy-test-XXXXXX") {
  if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot make " + folder_);
  make_folder(path());
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Scratch::path(std::string_view name) const {
  return fmt::format("{}/work/{}", folder_, name);
}

void Scratch::write(std::string_view name, ByteView content) const {
  make_folder(std::filesystem::path(path(name)).parent_path());
  write_file(path(name), content);
}

Bytes Scratch::read(std::string_view name) const { return read_file(path(name)).bytes().copy(); }

bool Scratch::has(std::string_view name) const { return std::filesystem::exists(path(name)); }

Outcome Scratch::run(std::string_view command) const {
  const std::string script = fmt::format(
      "cd {} && export SOURCE={} BUILD={} && PATH=\"$BUILD:$SOURCE/tools:$PATH\" "
      "bash -o pipefail -c {} </dev/null >../out 2>../err",
      shell_quoted(path()), shell_quoted(PIGGY_SOURCE_DIR), shell_quoted(PIGGY_BINARY_DIR),
      shell_quoted(command));
  const int status = std::system(script.c_str());
  const auto text_of = [&](const char* name) { return std::string(ByteView(read(name)).text()); };
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), text_of("../out"),
          text_of("../err")};
}

std::string Scratch::must(std::string_view command) const {
  Outcome outcome = run(command);
  if (outcome.status != 0) {
    throw std::runtime_error(fmt::format("{}\nexited with {}:\n{}{}", command, outcome.status,
                                         outcome.out, outcome.err));
  }
  return std::move(outcome.out);
}

std::string source_path(std::string_view name) {
  return fmt::format("{}/{}", PIGGY_SOURCE_DIR, name);
}

std::string build_path(std::string_view name) {
  return fmt::format("{}/{}", PIGGY_BINARY_DIR, name);
}

std::string error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return to_string(error.diagnostic());
  }
  return "";
}

}  // namespace piggy::test
