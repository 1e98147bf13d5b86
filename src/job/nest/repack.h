// An image with another kernel, device tree, initrd or codec, and all else kept.
#pragma once

#include <optional>
#include <string>

#include "job/zimage/zimage.h"

namespace piggy::job {

struct RepackRequest {
  InputFile input;
  std::string output;
  InputFile kernel;
  std::optional<std::string> which_dtb;  // the one to replace: its number, or a FIT image's name
  bool wants_new_stub = false;
  bool is_for_u_boot = false;  // U-Boot is to unpack a new codec, rather than piggy's stub
  // The device tree and the initrd go where the old ones are, and the limit is for the whole file.
  ZImageSettings settings;
  Workers workers;
};

struct Changes {
  bool kernel = false;
  bool codec = false;
  std::optional<MadeZImage> stub;
  bool device_tree = false;
  bool initrd = false;

  bool any() const { return kernel || codec || stub || device_tree || initrd; }
};

struct RepackResult {
  size_t size = 0;
  Changes changes;
};

// Of an input with an offset, the output is the whole file, and the limit is for the image.
RepackResult repack(RepackRequest request, Diagnostics& diagnostics);

}  // namespace piggy::job
