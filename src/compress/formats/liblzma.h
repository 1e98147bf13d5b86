// What lzma.cc and xz.cc share: the choice of parameters, and the loops around liblzma's coders.
#pragma once

#include <lzma.h>

#include "compress/compress.h"

namespace piggy::compress {

// How the coder's statistics are split: by lc bits of the byte before a literal, lp bits of its
// position, and pb bits of any symbol's position. lc + lp is at most 4, which keeps a decoder's
// tables within 28 KiB.
struct Contexts {
  uint32_t lc;
  uint32_t lp;
  uint32_t pb;
};

constexpr Contexts kUsualContexts{3, 0, 2};

// What suits the content. For `best`, the others that are worth a try follow.
std::vector<Contexts> contexts_to_try(const Options& options);

// The dictionary is the smallest power of two that holds `reach` bytes, up to `largest_dictionary`.
lzma_options_lzma encoder_settings(Contexts contexts, size_t reach, uint32_t largest_dictionary,
                                   bool best);

// As many of the wanted threads as have room for an encoder each, within 1 GiB in all.
unsigned affordable_threads(const lzma_options_lzma& settings, unsigned wanted);

// The bare output of one filter.
Bytes encode_raw(ByteView input, lzma_vli filter, lzma_options_lzma settings,
                 const std::function<void(size_t)>& progress);

// Throws for anything but LZMA_OK. It is for calls that the input cannot make fail.
void require(lzma_ret result);

// Unpacks the one lzma or xz stream at the start of `input` onto the end of `out`, and returns its
// size.
size_t decode_stream(ByteView input, Codec codec, size_t limit, Bytes& out);

// The range-coded stream at `start`, for contexts that liblzma refuses. Without a `size` it ends
// with a marker.
Unpacked decode_wide_lzma(ByteView input, size_t start, Contexts contexts,
                          std::optional<uint64_t> size, size_t limit);

}  // namespace piggy::compress
