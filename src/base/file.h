// Whole files in, whole files out.
#pragma once

#include <sys/types.h>

#include <memory>
#include <string>

#include "base/bytes.h"

namespace piggy {

// The content of a file. Views of it stay valid as long as any copy of this object lives.
class FileContent {
 public:
  FileContent() = default;
  FileContent(std::shared_ptr<const void> owner, ByteView bytes)
      : owner_(std::move(owner)), bytes_(bytes) {}
  explicit FileContent(Bytes bytes);

  ByteView bytes() const { return bytes_; }

 private:
  std::shared_ptr<const void> owner_;
  ByteView bytes_;
};

// Maps a regular file, and reads a pipe or a device to its end. "-" is standard input.
FileContent read_file(const std::string& path);

// Writes a temporary file and renames it, so a failure or a signal leaves the old file whole.
// A symbolic link is followed; a device or a pipe is written directly. "-" is standard output.
// `mode` is reduced by the umask.
void write_file(const std::string& path, ByteView content, mode_t mode = 0666);
// The same for what `assemble` would make of pieces that are not empty, without that copy.
void write_pieces(const std::string& path, std::span<const Piece> pieces, mode_t mode = 0666);

// Makes a folder and its parents, if they are not there.
void make_folder(const std::string& path);

}  // namespace piggy
