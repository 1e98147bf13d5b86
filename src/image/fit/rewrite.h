// Putting other data into a FIT, with everything else in its tree kept.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "image/fit/fit.h"

namespace piggy::image::fit {

struct NewData {
  size_t index = 0;  // among the FIT's images
  Bytes data;
  std::optional<std::string> compression;  // unset: the label stays
};

// Reviews the changed images, and hashes them again. A signature that covered one loses its value,
// with a warning, and its node stays for the next signing. `fit` is what parse(old) returned.
Bytes rewrite(ByteView old, const Fit& fit, std::vector<NewData> changes, Diagnostics& diagnostics);

}  // namespace piggy::image::fit
