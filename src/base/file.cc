#include "base/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <random>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace piggy {
namespace {

[[noreturn]] void fail(std::string_view action, const std::string& path) {
  throw Error(fmt::format("{}: cannot {}: {}", path, action, std::strerror(errno)));
}

[[noreturn]] void fail_too_large(const std::string& path) {
  throw Error(fmt::format("{}: the file is over the limit of {}", path, human_size(kMaxFileSize)),
              "if it is a disk image, cut out the part that you need with dd");
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(); }

  int number() const { return number_; }
  bool close() { return number_ < 0 || ::close(std::exchange(number_, -1)) == 0; }

 private:
  int number_;
};

// Holds back the signals that end a process until the temporary file is renamed or removed.
class SignalsDeferred {
 public:
  SignalsDeferred() {
    sigset_t fatal;
    sigemptyset(&fatal);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ}) sigaddset(&fatal, signal);
    pthread_sigmask(SIG_BLOCK, &fatal, &previous_);
  }
  SignalsDeferred(const SignalsDeferred&) = delete;
  SignalsDeferred& operator=(const SignalsDeferred&) = delete;
  ~SignalsDeferred() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

Bytes read_to_end(const Descriptor& file, const std::string& path) {
  Bytes bytes;
  uint8_t chunk[64 * kKiB];
  while (const ssize_t count = read(file.number(), chunk, sizeof chunk)) {
    if (count < 0) fail("read", path);
    if (bytes.size() + count > kMaxFileSize) fail_too_large(path);
    append(bytes, {chunk, static_cast<size_t>(count)});
  }
  return bytes;
}

void write_and_close(Descriptor& file, std::span<const Piece> pieces, const std::string& path) {
  if (file.number() < 0) fail("write", path);
  uint64_t position = 0;
  for (auto [address, rest] : pieces) {
    if (address != position && lseek(file.number(), static_cast<off_t>(address), SEEK_SET) < 0) {
      fail("write", path);
    }
    position = address + rest.size();
    while (!rest.empty()) {
      const ssize_t count = write(file.number(), rest.data(), rest.size());
      if (count < 0) fail("write", path);
      rest = rest.from(count);
    }
  }
  if (!file.close()) fail("write", path);
}

void replace_file(const std::string& path, std::span<const Piece> pieces, mode_t mode) {
  std::error_code unresolved;
  std::filesystem::path target = std::filesystem::weakly_canonical(path, unresolved);
  if (unresolved) target = path;
  const std::string temporary =
      target.parent_path() / fmt::format(".piggy-{}-{:08x}.tmp", getpid(), std::random_device{}());

  const SignalsDeferred deferred;
  Descriptor file(open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  try {
    write_and_close(file, pieces, path);
    if (rename(temporary.c_str(), target.c_str()) != 0) fail("write", path);
  } catch (const Error&) {
    unlink(temporary.c_str());
    throw;
  }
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
  if (file.number() < 0 || fstat(file.number(), &status) != 0) fail("read", path);
  const auto size = static_cast<size_t>(status.st_size);
  if (!S_ISREG(status.st_mode) || size == 0 || path == "-") {
    return FileContent(read_to_end(file, path));
  }
  if (size > kMaxFileSize) fail_too_large(path);

  void* mapping = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number(), 0);
  if (mapping == MAP_FAILED) fail("read", path);
  return {std::shared_ptr<void>(mapping, [size](void* start) { munmap(start, size); }),
          {static_cast<const uint8_t*>(mapping), size}};
}

void write_file(const std::string& path, ByteView content, mode_t mode) {
  write_pieces(path, {{{0, content}}}, mode);
}

void write_pieces(const std::string& path, std::span<const Piece> pieces, mode_t mode) {
  struct stat status {};
  if (path == "-" || (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode))) {
    Descriptor file(path == "-" ? dup(STDOUT_FILENO) : open(path.c_str(), O_WRONLY | O_CLOEXEC));
    // A pipe cannot seek, and a gap on a device would keep what it held.
    const bool is_whole = pieces.size() == 1 && pieces[0].address == 0;
    const Bytes whole = is_whole ? Bytes{} : assemble(pieces);
    write_and_close(file, {{{0, is_whole ? pieces[0].bytes : ByteView(whole)}}}, path);
  } else {
    replace_file(path, pieces, mode);
  }
}

void make_folder(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) throw Error(fmt::format("{}: cannot make the folder: {}", path, error.message()));
}

}  // namespace piggy
