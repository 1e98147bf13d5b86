#include "base/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace piggy {
namespace {

[[noreturn]] void fail_too_large(const std::string& path) {
  throw Error(fmt::format("{}: the file is over the limit of {}", path, human_size(kMaxFileSize)),
              "if it is a disk image, cut out the part that you need with dd");
}

Bytes read_to_end(const Descriptor& file, const std::string& path) {
  Bytes bytes;
  uint8_t chunk[64 * kKiB];
  while (const ssize_t count = read(file.number(), chunk, sizeof chunk)) {
    if (count < 0) fail_to("read", path);
    if (bytes.size() + count > kMaxFileSize) fail_too_large(path);
    append(bytes, {chunk, static_cast<size_t>(count)});
  }
  return bytes;
}

}  // namespace

FileContent::FileContent(Bytes bytes) {
  auto owner = std::make_shared<const Bytes>(std::move(bytes));
  bytes_ = *owner;
  owner_ = std::move(owner);
}

FileContent read_file(const std::string& path) {
  const Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (file.number() < 0 || fstat(file.number(), &status) != 0) fail_to("read", path);
  const auto size = static_cast<size_t>(status.st_size);
  if (!S_ISREG(status.st_mode) || size == 0 || path == "-") {
    return FileContent(read_to_end(file, path));
  }
  if (size > kMaxFileSize) fail_too_large(path);

  void* mapping = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number(), 0);
  if (mapping == MAP_FAILED) fail_to("read", path);
  return {std::shared_ptr<void>(mapping, [size](void* start) { munmap(start, size); }),
          {static_cast<const uint8_t*>(mapping), size}};
}

Error cut_while_read(const std::string& name) {
  return Error(
      name + " was cut short while it was being read",
      "another program is writing it, or its disk failed; run piggy again when it is whole");
}

void make_folder(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) throw Error(fmt::format("{}: cannot make the folder: {}", path, error.message()));
}

}  // namespace piggy
