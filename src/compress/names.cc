#include <array>

#include "base/text.h"
#include "compress/compress.h"

namespace piggy::compress {
namespace {

constexpr std::array<std::string_view, 7> kCodecNames = {"none", "gzip", "lzo", "lzma",
                                                         "xz",   "lz4",  "zstd"};
constexpr std::array<std::string_view, 4> kFilterNames = {"none", "arm", "thumb", "arm64"};

}  // namespace

std::string_view name_of(Codec codec) { return kCodecNames.at(static_cast<size_t>(codec)); }

std::string_view name_of(Filter filter) { return kFilterNames.at(static_cast<size_t>(filter)); }

std::optional<Codec> codec_named(std::string_view name) {
  const std::string lower = lower_case(name);
  for (size_t number = 0; number < kCodecNames.size(); ++number) {
    if (kCodecNames[number] == lower) return static_cast<Codec>(number);
  }
  return std::nullopt;
}

}  // namespace piggy::compress
