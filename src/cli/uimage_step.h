// The header options and the step that `uimage` and `build` share.
#pragma once

#include "cli/command.h"
#include "image/uimage/uimage.h"

namespace piggy::cli {

// --load, --entry and --name.
Options uimage_options();

// SOURCE_DATE_EPOCH, if it is set.
std::optional<uint32_t> fixed_time();

// The option's first file, compressed if --codec asks for what it is not already.
FileContent read_payload(const Arguments& arguments, const std::string& option);

// Completes a header that has its type and labels from the options, the clock and the payload, and
// reviews it.
image::uimage::Header complete_header(image::uimage::Header header,
                                      const image::uimage::Payload& payload,
                                      const Arguments& arguments, Diagnostics& diagnostics);

// A kernel's type: without --load, it runs wherever it is put.
image::uimage::Type kernel_type(const Arguments& arguments, Diagnostics& diagnostics);

Product describe(const image::uimage::Header& header, const std::string& path, size_t size);

}  // namespace piggy::cli
