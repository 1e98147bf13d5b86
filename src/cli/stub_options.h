// The options that say how the stub meets the board.
#pragma once

#include "cli/options.h"
#include "image/zimage/zimage.h"

namespace piggy::cli {

Options stub_options();

// The result views files that `arguments` holds.
image::StubOptions read_stub_options(const Arguments& arguments, image::Cpu cpu);

}  // namespace piggy::cli
