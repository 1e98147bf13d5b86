// Compiled once for each CPU and codec. PIGGY_CODEC names the decoder, and PIGGY_CODEC_HEADER its
// header.
#include "stub/unpacker.h"

#include "decode/gzip/deflate_symbols.h"
#include "decode/lz_output.h"
#include "decode/trailing_unfilter.h"

#include PIGGY_CODEC_HEADER

namespace piggy::stub {
namespace {

constexpr abi::Codec kCodec = abi::Codec::PIGGY_CODEC;

// An ARMv5 core has one small cache, and whatever follows a decoder drives its tables out of it,
// which costs more than it saves. The sum can wait there, since only arm64 unpacks in place.
constexpr bool kWorksAlone = __ARM_ARCH == 5 && decode::PIGGY_CODEC::kWorkspaceSize != 0;

// Such a stream names its filter.
constexpr bool kUndoesItsOwnFilter = kCodec == abi::Codec::xz || kCodec == abi::Codec::armz;

// How far back the format lets a match reach.
constexpr size_t window_of(abi::Codec codec) {
  switch (codec) {
    case abi::Codec::none: return 0;
    case abi::Codec::gzip: return decode::deflate::kWindowSize;
    case abi::Codec::lz4:
    case abi::Codec::lzo: return decode::lz::kWindowSize;
    default: return decode::kWholeOutput;
  }
}

// A stub has only the filters for its own code.
struct Undo {
  void operator()(size_t size, size_t start) const {
#ifdef __aarch64__
    if (filter == abi::Filter::arm64) decode::unfilter_arm64(out, size, start);
#else
    if (filter == abi::Filter::arm) decode::unfilter_arm(out, size, start);
    if (filter == abi::Filter::thumb) decode::unfilter_thumb(out, size, start);
#endif
  }

  abi::Filter filter;
  uint8_t* out;
};

// Adds the filter to whoever follows the job already.
struct Followers {
  void pass(size_t read, size_t written) {
    job.milestone(job.in + read, job.out + written);
    unfilter.pass(written);
  }

  const decode::Job& job;
  decode::TrailingUnfilter<Undo> unfilter;
};

}  // namespace

// For the tool, which plans with it.
extern "C" const uint32_t piggy_decoder_workspace = decode::PIGGY_CODEC::kWorkspaceSize;

decode::Result unpack(const decode::Job& job, abi::Filter filter) {
  Followers followers = {job, {window_of(kCodec), {filter, job.out}}};
  decode::Job followed = job;
  if (kWorksAlone) {
    followed.follower = nullptr;
  } else if (window_of(kCodec) != decode::kWholeOutput && filter != abi::Filter::none) {
    followed.tell_milestones_to(followers);
  }
  const decode::Result result = decode::PIGGY_CODEC::decode(followed);
  if (result.status != decode::Status::ok || kUndoesItsOwnFilter) return result;
  job.beat();
  followers.unfilter.finish(result.out_size);
  return result;
}

}  // namespace piggy::stub
