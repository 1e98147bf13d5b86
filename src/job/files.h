// The files that a request names, and those that a job makes.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"

namespace piggy::job {

// It is read when it is first needed, and once for all copies, so a pipe can be both hashed and
// used. Views of it stay valid as long as a copy lives.
class InputFile {
 public:
  InputFile() = default;  // none is named
  explicit InputFile(std::string path);

  explicit operator bool() const { return content_ != nullptr; }
  const std::string& path() const { return path_; }
  // All of the file, unless a part of it is chosen. With an offset and no length, that is the image
  // which starts there. origin() is the offset in the file.
  ByteView bytes() const;
  ByteView whole_file() const;
  // From the offset, to the end of the length or of the file.
  ByteView window() const;

  // The same file, with a part of it chosen.
  InputFile part(std::optional<uint64_t> offset, std::optional<uint64_t> length) const;
  std::optional<uint64_t> offset() const { return offset_; }
  std::optional<uint64_t> length() const { return length_; }
  bool is_part() const { return offset_ || length_; }

 private:
  std::string path_;
  std::shared_ptr<std::optional<FileContent>> content_;
  std::optional<uint64_t> offset_, length_;
  std::shared_ptr<std::optional<ByteView>> image_;  // at the offset, once its end is found
};

struct Output {
  std::string path;
  FileContent content;

  ByteView bytes() const { return content.bytes(); }
  size_t size() const { return bytes().size(); }
};

// They are replaced together.
void write_outputs(const std::vector<Output>& outputs);

}  // namespace piggy::job
