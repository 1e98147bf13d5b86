// Runs the device's own decoder on the host, to learn what a stream will ask of the device.
#pragma once

#include "abi/payload.h"
#include "base/bytes.h"
#include "decode/decode.h"

namespace piggy::compress {

// Supplies the job's workspace.
decode::Result decode_portably(abi::Codec codec, decode::Job job, decode::CountingMeter& meter);

// The same, but throws unless the stream unpacks to exactly `size` bytes.
void decode_whole(abi::Codec codec, const decode::Job& job, size_t size,
                  decode::CountingMeter& meter);

// See decode/lead.h. Throws likewise.
size_t lead_of(ByteView stream, abi::Codec codec, size_t size);

}  // namespace piggy::compress
