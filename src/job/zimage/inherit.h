// The settings that a new stub takes over from the image that its kernel came out of. An option
// that is given always has the last word.
#pragma once

#include "image/zimage/zimage.h"
#include "job/zimage/settings.h"

namespace piggy::job {

// Fills in what the options leave open. The result views `kernel`.
image::ZImageOptions with_inherited(image::ZImageOptions options, const image::Kernel& kernel,
                                    const ZImageSettings& settings);

// Notes the settings that are carried over and those that the old image does not show, and warns
// about what is lost. Throws a UsageError for an unknown one that the boot depends on.
void explain_inheritance(const image::Kernel& kernel, const ZImageSettings& settings,
                         Diagnostics& diagnostics);

void warn_of_lost_signature(Diagnostics& diagnostics);

}  // namespace piggy::job
