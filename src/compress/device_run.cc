#include "compress/device_run.h"

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "decode/gzip.h"
#include "decode/lz4.h"
#include "decode/lzma.h"
#include "decode/lzo.h"
#include "decode/none.h"
#include "decode/xz.h"
#include "decode/zstd.h"

namespace piggy::compress {
namespace {

using abi::Codec;

struct Decoder {
  size_t workspace_size;
  decode::Result (*run)(const decode::Job&, decode::CountingMeter&);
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

}  // namespace

decode::Result decode_portably(Codec codec, decode::Job job, decode::CountingMeter& meter) {
  const Decoder decoder = decoder_of(codec);
  struct alignas(decode::kWorkspaceAlignment) Line {
    uint8_t bytes[decode::kWorkspaceAlignment];
  };
  std::vector<Line> workspace(decoder.workspace_size / sizeof(Line) + 1);
  job.workspace = workspace.data();
  return decoder.run(job, meter);
}

DeviceRun run_device_decoder(ByteView stream, Codec codec, size_t size) {
  DeviceRun run = {Bytes(std::min<uint64_t>(size, kMaxUnpackedSize))};
  decode::LeadGauge gauge;
  decode::Job job = {stream.data(), stream.size(), run.output.data(), run.output.size()};
  job.gauge = &gauge;
  const decode::Result result = decode_portably(codec, job, run.meter);
  if (result.status != decode::Status::ok || result.out_size != size) {
    throw Error("the zImage's own stub cannot unpack its payload", "make it again");
  }
  gauge.pass(stream.size(), size);
  run.lead = gauge.lead();
  return run;
}

}  // namespace piggy::compress
