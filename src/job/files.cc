#include "job/files.h"

#include <fmt/core.h>

#include "base/text.h"
#include "image/nest/nest.h"

namespace piggy::job {

InputFile::InputFile(std::string path)
    : path_(std::move(path)), content_(std::make_shared<std::optional<FileContent>>()) {}

ByteView InputFile::bytes() const {
  const ByteView rest = window();
  if (!offset_ || length_) return rest;
  if (!*image_) *image_ = within(path_, [&] { return image::open_outline(rest).with_followers(); });
  return **image_;
}

ByteView InputFile::window() const {
  const ByteView file = whole_file();
  if (!is_part()) return file;
  const uint64_t offset = offset_.value_or(0);
  if (offset >= file.size()) {
    throw Error(fmt::format("{}: the offset {:#x} is past the file, which ends at {:#x}", path_,
                            offset, file.size()),
                "piggy info --scan lists the images in it");
  }
  const ByteView rest = file.from(offset);
  if (length_ > rest.size()) {
    throw Error(fmt::format("{}: --length is more than the {} bytes from offset {:#x} to the end",
                            path_, with_commas(rest.size()), offset));
  }
  return rest.slice(0, length_.value_or(rest.size()));
}

InputFile InputFile::part(std::optional<uint64_t> offset, std::optional<uint64_t> length) const {
  InputFile part = *this;
  part.offset_ = offset;
  part.length_ = length;
  part.image_ = std::make_shared<std::optional<ByteView>>();
  return part;
}

ByteView InputFile::whole_file() const {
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
