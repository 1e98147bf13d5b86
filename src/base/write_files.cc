// Output that loses nothing: every file is written beside its place, and then all are renamed.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <list>
#include <random>
#include <tuple>

#include "base/descriptor.h"
#include "base/destination.h"
#include "base/file.h"

namespace piggy {
namespace {

using Way = Destination::Way;

// Holds back the signals that end a process until the temporary files are renamed or removed.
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

void write_and_close(Descriptor& file, std::span<const Piece> pieces, const std::string& path) {
  uint64_t position = 0;
  for (auto [address, rest] : pieces) {
    if (address != position && lseek(file.number(), static_cast<off_t>(address), SEEK_SET) < 0) {
      fail_to("write", path);
    }
    position = address + rest.size();
    while (!rest.empty()) {
      const ssize_t count = write(file.number(), rest.data(), rest.size());
      // A piece may be a view of a mapped input.
      if (count < 0 && errno == EFAULT) throw cut_while_read("an input of " + path);
      if (count < 0) fail_to("write", path);
      rest = rest.from(count);
    }
  }
  if (!file.close()) fail_to("write", path);
}

void write_in_place(const FileToWrite& file, const Destination& destination) {
  const int flags = O_WRONLY | O_CLOEXEC | (destination.way == Way::append ? O_APPEND : 0);
  Descriptor out(destination.way == Way::descriptor ? dup(destination.descriptor)
                                                    : open(destination.path.c_str(), flags));
  if (out.number() < 0) fail_to("write", file.path);
  // A pipe cannot seek, and a gap on a device would keep what it held.
  const bool is_whole = file.pieces.size() == 1 && file.pieces[0].address == 0;
  const Bytes whole = is_whole ? Bytes{} : assemble(file.pieces);
  write_and_close(out, {{{0, is_whole ? file.pieces[0].bytes : ByteView(whole)}}}, file.path);
}

// As far as the user may, and the file system can: FAT, for one, has neither owners nor modes.
void inherit_rights(const Descriptor& file, const struct stat& old, bool is_program) {
  std::ignore = fchown(file.number(), -1, old.st_gid);
  fchmod(file.number(), (old.st_mode & 0777) | (is_program ? (old.st_mode & 0444) >> 2 : 0));
  std::ignore = fchown(file.number(), old.st_uid, -1);
}

// A temporary file beside its destination. It is removed unless it is put in place.
class Replacement {
 public:
  Replacement(const FileToWrite& file, Destination destination)
      : file_(file), destination_(std::move(destination)) {}
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement() {
    if (!temporary_.empty()) unlink(temporary_.c_str());
  }

  void write() {
    const std::string path = std::filesystem::path(destination_.path)
                                 .replace_filename(fmt::format(".piggy-{}-{:08x}.tmp", getpid(),
                                                               std::random_device{}()));
    // The old file may be private, and then the new one must be so from its first moment.
    const mode_t mode = destination_.old ? 0600 : file_.is_program ? 0777 : 0666;
    Descriptor out(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (out.number() < 0) fail_to("write", file_.path);
    temporary_ = path;
    if (destination_.old) inherit_rights(out, *destination_.old, file_.is_program);
    write_and_close(out, file_.pieces, file_.path);
  }

  void put_in_place() {
    if (rename(temporary_.c_str(), destination_.path.c_str()) != 0) fail_to("write", file_.path);
    temporary_.clear();
  }

 private:
  const FileToWrite& file_;
  Destination destination_;
  std::string temporary_;
};

}  // namespace

void write_files(std::span<const FileToWrite> files) {
  // Declared first, so that a signal is let in only after the temporary files are gone. A pipe may
  // block for ever, so it is written while signals still end the process.
  std::optional<SignalsDeferred> deferred;
  std::list<Replacement> replacements;
  for (const FileToWrite& file : files) {
    Destination destination = destination_of(file.path);
    if (destination.way == Way::replace) {
      replacements.emplace_back(file, std::move(destination));
    } else {
      write_in_place(file, destination);
    }
  }
  deferred.emplace();
  for (Replacement& each : replacements) each.write();
  for (Replacement& each : replacements) each.put_in_place();
}

void write_file(const std::string& path, ByteView content) { write_pieces(path, {{{0, content}}}); }

void write_pieces(const std::string& path, std::span<const Piece> pieces) {
  write_files({{{path, {pieces.begin(), pieces.end()}}}});
}

}  // namespace piggy
