// A kernel behind piggy's self-decompressing stub.
#pragma once

#include <string>
#include <vector>

#include "job/files.h"
#include "job/workers.h"
#include "job/zimage/settings.h"

namespace piggy::job {

struct ZImageRequest {
  InputFile input;
  std::string output;
  std::string stub_elf;  // where the stub goes as an ELF with symbols; empty for nowhere
  ZImageSettings settings;
  Workers workers;
};

struct MadeZImage {
  std::vector<Output> outputs;  // the zImage, and then the stub's ELF if it is asked for
  compress::Codec codec = compress::Codec::none;
  compress::Filter filter = compress::Filter::none;
  bool checks_payload = true;
  bool has_efi_entry = false;
  size_t image_size = 0;
  size_t stub_size = 0;
  size_t payload_size = 0;
};

struct ZImageResult {
  image::Kernel kernel;
  MadeZImage made;
};

ZImageResult write_zimage(const ZImageRequest& request, Diagnostics& diagnostics);

// The two halves of that, which write nothing. The second takes no kernel from the input.
image::Kernel read_kernel(const ZImageRequest& request, Diagnostics& diagnostics);
MadeZImage make_zimage(const image::Kernel& kernel, ZImageRequest request,
                       Diagnostics& diagnostics);

struct AdviceResult {
  image::Kernel kernel;
  boot::Platform platform;
  boot::Advice advice;
  bool is_written = false;
};

// Tries every codec, and writes the winner's zImage if the request names an output. If none is
// small enough, that is an error among the diagnostics. `shipped` is the codec that the user says
// they ship without piggy; if it is unset, the input shows what they ship, or nothing does.
AdviceResult advise(ZImageRequest request, std::optional<compress::Codec> shipped,
                    Diagnostics& diagnostics);

}  // namespace piggy::job
