// Every part of an image as a file of its own.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "image/nest/nest.h"
#include "job/files.h"

namespace piggy::job {

struct UnpackRequest {
  InputFile input;
  std::string folder;
  std::optional<std::string> configuration;  // of a FIT, whose kernel gets the name Image
};

struct UnpackedFile {
  std::string path;
  size_t size = 0;
  // Of Kind::prefixed, the file is the prefix alone. Null for the flat image of an ELF file.
  const image::Part* part = nullptr;
};

struct UnpackResult {
  std::unique_ptr<const image::Part> root;  // views the input
  std::vector<UnpackedFile> files;
};

UnpackResult unpack(const UnpackRequest& request, Diagnostics& diagnostics);

}  // namespace piggy::job
