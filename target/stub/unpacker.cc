// Compiled once for each CPU and codec. PIGGY_CODEC names the decoder, and PIGGY_CODEC_HEADER its
// header.
#include "stub/unpacker.h"

#include "decode/filter.h"

#include PIGGY_CODEC_HEADER

namespace piggy::stub {

// For the tool, which plans with it.
extern "C" const uint32_t piggy_decoder_workspace = decode::PIGGY_CODEC::kWorkspaceSize;

decode::Result unpack(const decode::Job& job, abi::Filter filter) {
  const decode::Result result = decode::PIGGY_CODEC::decode(job);
  constexpr abi::Codec kCodec = abi::Codec::PIGGY_CODEC;
  // An xz stream names its filter, and its decoder has undone it.
  if (result.status != decode::Status::ok || kCodec == abi::Codec::xz) return result;
  job.beat();
#ifdef __aarch64__
  if (filter == abi::Filter::arm64) decode::unfilter_arm64(job.out, result.out_size);
#else
  if (filter == abi::Filter::arm) decode::unfilter_arm(job.out, result.out_size);
  if (filter == abi::Filter::thumb) decode::unfilter_thumb(job.out, result.out_size);
#endif
  return result;
}

}  // namespace piggy::stub
