// U-Boot's legacy container, with the fields that the payload implies.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compress/compress.h"
#include "image/uimage/uimage.h"
#include "job/files.h"
#include "job/workers.h"

namespace piggy::job {

// What a uImage's header and a FIT's kernel both say.
struct HeaderSettings {
  std::optional<uint64_t> load;
  std::optional<uint64_t> entry;
  std::optional<std::string> name;
};

// How to compress a payload for U-Boot.
struct Packing {
  std::optional<compress::Codec> codec;  // unset: leave it as it is
  bool best = false;
};

struct UImageRequest {
  std::vector<InputFile> files;  // at least one
  std::string output;
  HeaderSettings header;
  std::optional<image::uimage::Type> type;
  std::optional<image::uimage::Architecture> architecture;
  std::optional<image::uimage::Os> os;
  std::optional<image::uimage::Compression> label;
  Packing packing;  // of the first file
  Workers workers;
};

struct MadeUImage {
  Output output;
  image::uimage::Header header;
};

MadeUImage write_uimage(const UImageRequest& request, Diagnostics& diagnostics);

// The same in memory, for a kernel that U-Boot need not unpack.
MadeUImage wrap_in_uimage(const image::uimage::Payload& kernel, const HeaderSettings& settings,
                          const std::string& path, Diagnostics& diagnostics);

// The file, compressed if `packing` asks for what it is not already.
FileContent read_payload(const InputFile& file, const Packing& packing, const Workers& workers);

// SOURCE_DATE_EPOCH, if it is set.
std::optional<uint32_t> fixed_time();
// That, or else the clock.
uint32_t time_stamp();

}  // namespace piggy::job
