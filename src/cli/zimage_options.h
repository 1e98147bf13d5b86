// The options that shape a zImage. To add one, give it a field in job/zimage/settings.h, and
// declare it here.
#pragma once

#include <string>

#include "cli/options.h"
#include "job/build.h"

namespace piggy::cli {

// To `repack`, these three mean something else.
struct StubHelp {
  const char* dtb = "Append a device tree";
  const char* initrd = "Carry an initrd in the image";
  const char* max_size = "The most that the result may take in flash";
};

Option zimage_codec_option(job::ZImageSettings& settings);
// How the kernel is read and packed, apart from the codec.
Options kernel_options(job::ZImageSettings& settings);
// How the stub meets the board, and how fast the board is.
Options board_options(job::ZImageSettings& settings, const StubHelp& help = {});

// All of these, with a default for the codec, and --stub-elf.
Options zimage_options(job::ZImageSettings& settings, std::string& stub_elf);

// Those of `build`'s steps.
Options step_options(job::BuildRequest& request);

}  // namespace piggy::cli
