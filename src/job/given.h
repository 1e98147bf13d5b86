// The settings that are set, each as the option that gives it and in one spelling, so that
// `--load 0X10` and `--load 16` are the same to a stamp.
#pragma once

#include <string>
#include <vector>

#include "job/u_boot/fit.h"
#include "job/zimage/settings.h"

namespace piggy::job {

struct Setting {
  std::string option;
  std::string value;  // one line; empty for files
  std::vector<InputFile> files;
};

using Given = std::vector<Setting>;

// In the order of the fields.
Given given(const ZImageSettings& settings);
Given given(const PlatformSettings& settings);
Given given(const HeaderSettings& settings);
Given given(const FitSettings& settings);

// One line of text, and a different one for each different value.
std::string in_quotes(std::string_view value);

}  // namespace piggy::job
