// What is known about each codec. The rows are those of target/abi/codecs.inc.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "abi/payload.h"

namespace piggy::compress {

using abi::Codec;
using abi::Filter;

struct CodecFacts {
  Codec codec;
  std::string_view name;
  std::string_view extension;  // without the dot
  unsigned effort;             // a rank: the higher, the slower its encoder
  bool is_for_u_boot;
  bool is_filtered_by_default;
};

// In the order in which help lists them, with "none" last.
std::span<const CodecFacts> all_codecs();

// Whether a number from an image names a codec.
bool is_known(Codec codec);
// Throws unless it is known.
const CodecFacts& facts_of(Codec codec);
// False for a codec whose library was left out of this build.
bool is_built_in(Codec codec);

std::string_view name_of(Codec codec);
std::string_view name_of(Filter filter);
std::optional<Codec> codec_named(std::string_view name);

}  // namespace piggy::compress
