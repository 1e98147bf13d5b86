// The options and the step that `fit` and `build --fit` share.
#pragma once

#include "cli/zimage_step.h"
#include "image/uimage/uimage.h"

namespace piggy::cli {

// `prefix` goes before the names: in `build`, --dtb and --initrd belong to the zImage.
Options fit_options(const std::string& prefix);

// The name that --key goes by in the FIT; empty without one.
std::string key_name(const Arguments& arguments, const std::string& prefix);

// The FIT, and then U-Boot's tree if the key is to go there. Also reads uimage_options().
std::vector<Output> make_fit_outputs(const image::uimage::Payload& kernel, const std::string& path,
                                     const Arguments& arguments, const std::string& prefix,
                                     Diagnostics& diagnostics);

}  // namespace piggy::cli
