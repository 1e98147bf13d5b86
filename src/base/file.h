// Whole files in, whole files out.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"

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

// A mapped file that another program has made shorter since.
Error cut_while_read(const std::string& name);

struct FileToWrite {
  std::string path;           // "-" is standard output
  std::vector<Piece> pieces;  // none is empty; gaps between them are zeros
  bool is_program = false;    // whoever may read it may run it
};

// Writes a temporary file for each, and renames them only when all are whole, so that a failure or
// a signal leaves every old file as it was. An old file's mode and owner stay. A symbolic link is
// followed, even to a file that is not there yet. What cannot be replaced is written in place,
// before the rest: a device, a pipe, or the file of a descriptor that is open already.
void write_files(std::span<const FileToWrite> files);
void write_file(const std::string& path, ByteView content);
// The same for what `assemble` would make of the pieces, without that copy.
void write_pieces(const std::string& path, std::span<const Piece> pieces);

// Makes a folder and its parents, if they are not there.
void make_folder(const std::string& path);

}  // namespace piggy
