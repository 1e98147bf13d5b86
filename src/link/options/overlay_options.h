// What a link is asked to do about overlays.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "abi/overlay.h"

namespace piggy::link::overlay {

struct Options {
  struct Split {
    std::string section;
    uint32_t size = 0;
  };

  bool automatic = false;  // --overlay-manager
  std::optional<Split> split;
  std::optional<std::string> split_script;
  std::vector<std::string> profiles;
  std::vector<std::string> handlers;
  std::vector<std::string> pinned;
  std::vector<std::string> wiped;
  std::optional<std::string> base;
  bool checksums = false;
  bool counters = false;
  bool compress_overlays = false;
  bool compress_data = false;
  // Without one, the linker chooses for each image.
  std::optional<abi::OverlayCodec> overlay_codec;
  std::optional<abi::OverlayCodec> data_codec;
};

}  // namespace piggy::link::overlay
