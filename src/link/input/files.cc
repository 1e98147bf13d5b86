#include "link/input/files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

namespace piggy::link {

std::optional<FileContent> read_from_disk(const std::string& path) {
  if (access(path.c_str(), F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR)) return std::nullopt;
  return read_file(path);
}

FoundFile FileFinder::at(const std::string& path) const {
  if (auto content = read_(path)) return {path, std::move(*content)};
  throw Error(fmt::format("cannot find {}", path));
}

FoundFile FileFinder::here_or_in_folders(const std::string& name) const {
  if (name.starts_with('/')) return at(name);
  if (auto content = read_(name)) return {name, std::move(*content)};
  if (auto found = in_folders(name)) return std::move(*found);
  fail_search(name);
}

FoundFile FileFinder::library(const std::string& name) const {
  const std::string file = name.starts_with(':') ? name.substr(1) : fmt::format("lib{}.a", name);
  std::optional<FoundFile> found = in_folders(file);
  if (found && !options_.dynamic_linker) return std::move(*found);
  if (const auto shared = in_folders(fmt::format("lib{}.so", name))) {
    throw Unsupported(
        fmt::format("-l{} is {}, and shared objects are not supported", name, shared->path),
        fmt::format("provide {} and link with -static, or link with GNU ld", file));
  }
  if (found) return std::move(*found);
  fail_search(fmt::format("-l{} ({})", name, file));
}

FoundFile FileFinder::named_by(const std::string& script, bool is_input,
                               const std::string& name) const {
  if (name.starts_with("-l")) return library(name.substr(2));
  if (const std::string rooted = under_sysroot(name); rooted != name)
    return here_or_in_folders(rooted);
  if (name.starts_with('/')) return at(is_in_sysroot(script) ? options_.sysroot + name : name);
  if (const size_t slash = script.rfind('/'); is_input && slash != std::string::npos) {
    std::string beside = script.substr(0, slash + 1) + name;
    if (auto content = read_(beside)) return {std::move(beside), std::move(*content)};
  }
  return here_or_in_folders(name);
}

std::string FileFinder::under_sysroot(std::string path) const {
  for (const std::string_view prefix : {"=", "$SYSROOT"}) {
    if (path.starts_with(prefix)) return path.replace(0, prefix.size(), options_.sysroot);
  }
  return path;
}

bool FileFinder::is_in_sysroot(const std::string& path) const {
  std::error_code missing;
  const auto root = std::filesystem::canonical(options_.sysroot, missing);
  return !root.empty() &&
         std::filesystem::canonical(path, missing).native().starts_with(root.native() + '/');
}

std::vector<std::string> FileFinder::folders() const {
  std::vector<std::string> all = options_.library_folders;
  if (!options_.only_given_folders) {
    all.insert(all.end(), script_.search_folders.begin(), script_.search_folders.end());
  }
  for (std::string& folder : all) folder = under_sysroot(folder);
  return all;
}

std::optional<FoundFile> FileFinder::in_folders(const std::string& name) const {
  for (const std::string& folder : folders()) {
    std::string path = fmt::format("{}/{}", folder, name);
    if (auto content = read_(path)) return FoundFile{std::move(path), std::move(*content)};
  }
  return std::nullopt;
}

void FileFinder::fail_search(const std::string& what) const {
  std::vector<std::string> details;
  for (const std::string& folder : folders()) details.push_back("not in " + folder);
  throw Error("cannot find " + what, "name its folder with -L", std::move(details));
}

}  // namespace piggy::link
