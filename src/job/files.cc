#include "job/files.h"

namespace piggy::job {

InputFile::InputFile(std::string path)
    : path_(std::move(path)), content_(std::make_shared<std::optional<FileContent>>()) {}

ByteView InputFile::bytes() const {
  if (content_ == nullptr) return {};
  std::optional<FileContent>& content = *content_;
  if (!content) content = read_file(path_);
  return content->bytes();
}

void write_outputs(const std::vector<Output>& outputs) {
  std::vector<FileToWrite> files;
  files.reserve(outputs.size());
  for (const Output& output : outputs) files.push_back({output.path, {{0, output.bytes()}}});
  write_files(files);
}

}  // namespace piggy::job
