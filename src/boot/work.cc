#include "boot/work.h"

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "compress/filter.h"
#include "decode/gzip.h"
#include "decode/lz4.h"
#include "decode/lzma.h"
#include "decode/lzo.h"
#include "decode/none.h"
#include "decode/xz.h"
#include "decode/zstd.h"

namespace piggy::boot {
namespace {

using abi::Codec;
using decode::CountingMeter;

struct Decoder {
  size_t workspace_size;
  decode::Result (*run)(const decode::Job&, CountingMeter&);
};

Decoder decoder_of(Codec codec) {
  using namespace decode;
  switch (codec) {
    case Codec::none: return {none::kWorkspaceSize, none::decode_portably};
    case Codec::gzip: return {gzip::kWorkspaceSize, gzip::decode_portably};
    case Codec::lzo: return {lzo::kWorkspaceSize, lzo::decode_portably};
    case Codec::lzma: return {lzma::kWorkspaceSize, lzma::decode_portably};
    case Codec::xz: return {xz::kWorkspaceSize, xz::decode_portably};
    case Codec::lz4: return {lz4::kWorkspaceSize, lz4::decode_portably};
    case Codec::zstd: return {zstd::kWorkspaceSize, zstd::decode_portably};
  }
  throw Error("the zImage names a codec that this piggy does not know");
}

// Both directions of a filter change the same words, so `code` may be filtered or not.
uint64_t words_changed_by(abi::Filter filter, const Bytes& code) {
  if (filter == abi::Filter::none) return 0;
  Bytes changed = code;
  compress::apply_filter(changed, filter);
  uint64_t count = 0;
  for (size_t at = 0; at + 4 <= code.size(); at += 4) {
    count += std::memcmp(&code[at], &changed[at], 4) != 0 ? 1 : 0;
  }
  return count;
}

}  // namespace

Work count_work(ByteView zimage) {
  Work work = {zimage.read<abi::Descriptor>(PIGGY_DESCRIPTOR_OFFSET, "the zImage's table")};
  const abi::Descriptor& table = work.zimage;
  const ByteView payload = zimage.slice(table.payload.offset, table.payload.size, "the payload");
  const Decoder decoder = decoder_of(table.codec);

  struct alignas(decode::kWorkspaceAlignment) Line {
    uint8_t bytes[decode::kWorkspaceAlignment];
  };
  std::vector<Line> workspace(decoder.workspace_size / sizeof(Line) + 1);
  Bytes image(std::min<uint64_t>(table.image_size, kMaxUnpackedSize));
  CountingMeter meter;
  const decode::Result result = decoder.run(
      {payload.data(), payload.size(), image.data(), image.size(), workspace.data()}, meter);
  if (result.status != decode::Status::ok || result.out_size != table.image_size) {
    throw Error("the zImage's own stub cannot unpack its payload", "make it again");
  }

  std::copy(std::begin(meter.counts), std::end(meter.counts), work.events.begin());
  if ((table.options & abi::kCheckPayload) != 0) {
    work.checked_bytes = uint64_t{table.payload.size} + table.initrd.size;
  }
  work.filtered_words = words_changed_by(table.filter, image);
  return work;
}

}  // namespace piggy::boot
