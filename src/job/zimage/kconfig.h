// What a kernel's .config asks of the stub. None of it shows in the vmlinux, since only the
// kernel's own decompressor is built with it.
#pragma once

#include "image/zimage/zimage.h"
#include "job/zimage/settings.h"

namespace piggy::job {

// Fills in, from --kconfig, what the other options leave open.
ZImageSettings with_kconfig(ZImageSettings settings, const image::Kernel& kernel,
                            Diagnostics& diagnostics);

// Warns if a .config beside the vmlinux asks for something that `stub` lacks.
void compare_with_config_beside(const InputFile& vmlinux, const image::Kernel& kernel,
                                const ZImageSettings& settings, const image::StubOptions& stub,
                                Diagnostics& diagnostics);

}  // namespace piggy::job
