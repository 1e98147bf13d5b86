#include "compress/codecs.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"

namespace piggy::compress {
namespace {

constexpr CodecFacts kCodecs[] = {
#define PIGGY_CODEC_ROW(name, number, ...) {Codec::name, #name, __VA_ARGS__},
#include "abi/codecs.inc"
};

constexpr std::array<std::string_view, 4> kFilterNames = {"none", "arm", "thumb", "arm64"};

}  // namespace

std::span<const CodecFacts> all_codecs() { return kCodecs; }

bool is_known(Codec codec) { return std::ranges::count(kCodecs, codec, &CodecFacts::codec) != 0; }

const CodecFacts& facts_of(Codec codec) {
  if (!is_known(codec)) throw Error("the zImage names a codec that this piggy does not know");
  return *std::ranges::find(kCodecs, codec, &CodecFacts::codec);
}

bool is_built_in(Codec codec) { return codec != Codec::lzo || PIGGY_LZO != 0; }

std::string_view name_of(Codec codec) { return facts_of(codec).name; }

std::string_view name_of(Filter filter) { return kFilterNames.at(static_cast<size_t>(filter)); }

std::optional<Codec> codec_named(std::string_view name) {
  const std::string lower = lower_case(name);
  for (const CodecFacts& facts : kCodecs) {
    if (facts.name == lower) return facts.codec;
  }
  return std::nullopt;
}

}  // namespace piggy::compress
