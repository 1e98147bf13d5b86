// The part of GNU objcopy that makes images.
#pragma once

#include <string>

#include "image/flat/flat.h"

namespace piggy::job {

constexpr const char* kUseGnuObjcopy =
    "piggy-objcopy makes images only; use GNU objcopy for this step";

struct ObjcopyRequest {
  std::string input;
  std::string output;
  std::string input_format;  // as GNU objcopy names them
  std::string output_format;
  image::FlatOptions flat = {.as_objcopy = true, .allow_padding = true};
  bool strips = false;
};

// Throws `Unsupported` only while GNU objcopy could still do the whole job.
void objcopy(const ObjcopyRequest& request, Diagnostics& diagnostics);

}  // namespace piggy::job
