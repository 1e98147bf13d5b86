#include "compress/device_run.h"

#include <algorithm>

#include "all_decoders.h"
#include "base/error.h"
#include "base/limits.h"

namespace piggy::compress {
namespace {

struct Decoder {
  size_t workspace_size;
  decode::Result (*run)(const decode::Job&, decode::CountingMeter&);
};

Decoder decoder_of(abi::Codec codec) {
  switch (codec) {
#define PIGGY_CODEC_ROW(name, ...) \
  case abi::Codec::name:           \
    return {decode::name::kWorkspaceSize, decode::name::decode_portably};
#include "abi/codecs.inc"
  }
  throw Error("the zImage names a codec that this piggy does not know");
}

}  // namespace

decode::Result decode_portably(abi::Codec codec, decode::Job job, decode::CountingMeter& meter) {
  const Decoder decoder = decoder_of(codec);
  struct alignas(decode::kWorkspaceAlignment) Line {
    uint8_t bytes[decode::kWorkspaceAlignment];
  };
  std::vector<Line> workspace(decoder.workspace_size / sizeof(Line) + 1);
  job.workspace = workspace.data();
  return decoder.run(job, meter);
}

void decode_whole(abi::Codec codec, const decode::Job& job, size_t size,
                  decode::CountingMeter& meter) {
  const decode::Result result = decode_portably(codec, job, meter);
  if (result.status != decode::Status::ok || result.out_size != size) {
    throw Error("the zImage's own stub cannot unpack its payload", "make it again");
  }
}

size_t lead_of(ByteView stream, abi::Codec codec, size_t size) {
  Bytes output(std::min<uint64_t>(size, kMaxUnpackedSize));
  decode::LeadGauge gauge;
  decode::Job job = {stream.data(), stream.size(), output.data(), output.size()};
  job.tell_milestones_to(gauge);
  decode::CountingMeter meter;
  decode_whole(codec, job, size, meter);
  gauge.pass(stream.size(), size);
  return gauge.lead();
}

}  // namespace piggy::compress
