// Which codec each image gets: flash against the time of its loads.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "link/overlay/packing/streams.h"
#include "link/overlay/traffic/traffic.h"

namespace piggy::link::overlay {

// The decoders that a program has.
struct Decoders {
  bool lz4 = false;
  bool deflate = false;

  bool has(abi::OverlayCodec codec) const {
    return codec == abi::OverlayCodec::lz4 ? lz4 : codec == abi::OverlayCodec::none || deflate;
  }
  void add(abi::OverlayCodec codec) {
    lz4 |= codec == abi::OverlayCodec::lz4;
    deflate |= codec == abi::OverlayCodec::deflate;
  }
  // The manager's function that serves them all; empty if there are none.
  std::string_view unpacker() const;
};

// What the choice knows of an image.
struct Candidate {
  std::string_view name;
  uint32_t size = 0;
  std::optional<abi::OverlayCodec> named = {};
  bool is_reloaded = false;  // in the profile or, without one, for all that the linker knows
  bool can_be_evicted = false;
  uint64_t loads = 0;  // in the profile
};

struct Prices {
  std::function<uint32_t(size_t candidate, abi::OverlayCodec)> of_image;
  std::function<uint32_t(Decoders)> of_decoders;
};

// For each candidate. Prices are in bytes of flash.
std::vector<abi::OverlayCodec> choose_codecs(std::span<const Candidate> candidates,
                                             const Prices& prices, const Traffic& traffic);

struct PackedOverlay {
  Candidate candidate;
  abi::OverlayCodec codec = abi::OverlayCodec::none;
  uint32_t stored_size = 0;
};

// Says so if packing is known to slow the program much, or may do so unasked.
void report_slow_loads(std::span<const PackedOverlay> overlays, const Traffic& traffic,
                       bool automatic, Diagnostics& diagnostics);

}  // namespace piggy::link::overlay
