// An ELF file as the bytes that go into memory.
#pragma once

#include <string>

#include "image/flat/flat.h"
#include "job/files.h"

namespace piggy::job {

struct FlatRequest {
  InputFile input;
  std::string output;
  image::FlatOptions options;  // the title is that of the output
};

struct FlatResult {
  uint64_t size = 0;
  uint64_t load_address = 0;
};

FlatResult write_flat(const FlatRequest& request, Diagnostics& diagnostics);

}  // namespace piggy::job
