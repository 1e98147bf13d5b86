// A payload in the dialect that its reader accepts.
#pragma once

#include <string>

#include "compress/compress.h"
#include "job/files.h"
#include "job/workers.h"

namespace piggy::job {

struct CompressRequest {
  InputFile input;
  std::string output;
  compress::Codec codec = compress::Codec::none;
  compress::Dialect dialect = compress::Dialect::kernel;
  compress::Filter filter = compress::Filter::none;
  bool adds_size_word = false;
  bool best = false;
  Workers workers;
};

// Returns the size of the stream.
size_t write_compressed(const CompressRequest& request, Diagnostics& diagnostics);

}  // namespace piggy::job
