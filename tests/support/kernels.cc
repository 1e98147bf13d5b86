#include "support/kernels.h"

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "support/scratch.h"

namespace piggy::test {
namespace {

std::string variable_or(const char* name, const std::string& fallback) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : fallback;
}

}  // namespace

std::string kernel_path(std::string_view name) {
  const std::string caches = variable_or("XDG_CACHE_HOME", variable_or("HOME", "") + "/.cache");
  const std::filesystem::path cache = variable_or("PIGGY_CACHE", caches + "/piggy");
  std::string path = std::filesystem::absolute(cache / "kernels" / name);
  if (!std::filesystem::exists(path)) {
    throw std::runtime_error(path + " is missing; run tools/reference-kernels");
  }
  return path;
}

std::string release_of(std::string_view name) {
  const std::string line = Scratch().must(R"(LC_ALL=C grep -aoP -m1 'Linux version \K\d\S*' )" +
                                          shell_quoted(kernel_path(name)));
  return line.substr(0, line.find('\n'));
}

}  // namespace piggy::test
