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
  ByteView bytes() const;

 private:
  std::string path_;
  std::shared_ptr<std::optional<FileContent>> content_;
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
