#include "support/kernels.h"

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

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

}  // namespace piggy::test
