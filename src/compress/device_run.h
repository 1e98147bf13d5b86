// Runs the device's own decoder on the host, to learn what a stream will ask of the device.
#pragma once

#include "abi/payload.h"
#include "base/bytes.h"
#include "decode/decode.h"

namespace piggy::compress {

// Supplies the job's workspace.
decode::Result decode_portably(abi::Codec codec, decode::Job job, decode::CountingMeter& meter);

struct DeviceRun {
  Bytes output;  // still filtered, unless the stream names its filter
  decode::CountingMeter meter;
  size_t lead = 0;  // see decode/lead.h
};

// Throws unless the stream unpacks to exactly `size` bytes.
DeviceRun run_device_decoder(ByteView stream, abi::Codec codec, size_t size);

}  // namespace piggy::compress
