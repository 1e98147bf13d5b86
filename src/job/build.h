// The whole chain, redoing only what changed, as kbuild's if_changed does.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "job/u_boot/fit.h"
#include "job/u_boot/uimage.h"
#include "job/zimage/zimage.h"

namespace piggy::job {

// Whatever shapes an output belongs in one of the three settings, which the stamps record whole.
struct BuildRequest {
  InputFile input;
  std::string folder;
  std::string stub_elf;  // empty for none
  ZImageSettings zimage;
  HeaderSettings header;
  bool wants_fit = false;  // any of `fit` implies it
  FitSettings fit;
  Workers workers;
  std::function<void()> before_waiting = [] {};  // for another build in the folder
};

struct BuildStep {
  std::string name;
  std::vector<Output> outputs;
  std::vector<std::string> reasons;  // why it ran; empty if it was up to date
};

struct BuildResult {
  image::Kernel kernel;
  BuildStep image, zimage, uimage;
  BuildStep fit;  // has no outputs if none is wanted
  // Of the steps that ran.
  std::optional<MadeZImage> made_zimage;
  std::optional<MadeUImage> made_uimage;
  std::optional<MadeFit> made_fit;
};

BuildResult build(const BuildRequest& request, Diagnostics& diagnostics);

}  // namespace piggy::job
