// The options that shape a zImage, and the step that `zimage` and `build` share.
//
// To add an option, declare it in zimage_options() and read it in this file's source. `build`
// records every declared option in its stamp, and an input file by its content.
#pragma once

#include "boot/advice.h"
#include "cli/command.h"
#include "image/kernel/kernel.h"

namespace piggy::cli {

// A file that is made but not yet written.
struct Output {
  Product product;
  Bytes bytes;
};

Options zimage_options();

image::KernelOptions read_kernel_options(const Arguments& arguments);

// Reads the operand INPUT.
image::Kernel read_input_kernel(const Arguments& arguments, Diagnostics& diagnostics);
Json::Fields facts_of(const image::Kernel& kernel);

// A zImage with each codec, for `advise` and `--codec auto`, and their error if none is small
// enough.
boot::Advice try_every_codec(const image::Kernel& kernel, const boot::Platform& platform,
                             const Arguments& arguments);
Error nothing_fits(const boot::Advice& advice, const Arguments& arguments);

// The zImage, and then one file for each output option that is given, in their declared order.
std::vector<Output> make_zimage_outputs(const image::Kernel& kernel, const std::string& path,
                                        const Arguments& arguments, Diagnostics& diagnostics);

}  // namespace piggy::cli
