// The checks that every decoder must pass, on the host and on each ARM core.
//
// target/decode/NAME_test.cc includes this header and NAME.h, and says:
//
//   const test::Decoder kDecoder = PIGGY_DECODER(gzip);
//
//   TEST(Gzip, AgreesWithTheLibrary) { test::expect_agrees_with_library(kDecoder); }
//   TEST(Gzip, RejectsTruncatedStreams) { test::expect_rejects_truncation(kDecoder); }
//   TEST(Gzip, SurvivesCorruptStreams) { test::expect_survives_corruption(kDecoder); }
//
//   TEST(Gzip, HandBuiltStreams) {
//     test::expect_all(kDecoder, {test::decodes_to("a stored block", stream, output),
//                                 test::fails_with("a far match", other, 100, Status::corrupt)});
//   }
//
// The host runs decode_portably under the sanitizers, and the ARM cores run decode. Each call
// starts five emulators, so give it many streams at once. machines.h says what is watched in every
// run, and gives the raw results to a test that wants them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "decode/machines.h"

#define PIGGY_DECODER(name)                                           \
  ::piggy::test::Decoder {                                            \
    ::piggy::abi::Codec::name, ::piggy::decode::name::kWorkspaceSize, \
        [](const ::piggy::decode::Job& job) {                         \
          ::piggy::decode::NoMeter meter;                             \
          return ::piggy::decode::name::decode_portably(job, meter);  \
        }                                                             \
  }

namespace piggy::test {

struct Expectation {
  Trial trial;
  std::optional<decode::Status> status;  // unset: any, so long as the decoder keeps to its buffers
  Bytes output = {};                     // when the status is ok
  // The stream is coded for this instruction set, so other architectures answer `unsupported`.
  abi::Filter content = abi::Filter::none;
};

// The capacity is exactly the output's size.
Expectation decodes_to(std::string name, Bytes stream, Bytes output);
Expectation fails_with(std::string name, Bytes stream, size_t capacity, decode::Status status);

// Runs each trial on every machine, once with its buffers against the guard pages before them and
// once against those after them.
void expect_all(const Decoder& decoder, const std::vector<Expectation>& expectations);

// These three take their streams from compress::compress, in the stub's dialect. With a filter, the
// decoder must undo it. `content` is for a codec with a mode for each instruction set: the samples
// are then small kernels in that one.

// Every sample of samples.h, at odd alignments, with exact, spare and too little capacity, with
// other bytes after the stream, and with several MiB of output for the heartbeat.
void expect_agrees_with_library(const Decoder& decoder, abi::Filter filter = abi::Filter::none,
                                abi::Filter content = abi::Filter::none);

// A cut stream is refused, unless only its trailer is cut and the whole output is there. LZ4's
// container has no end mark, so a cut between its chunks may give a shorter output.
void expect_rejects_truncation(const Decoder& decoder, abi::Filter filter = abi::Filter::none,
                               abi::Filter content = abi::Filter::none);

// A damaged stream may get any status, but the decoder ends and keeps to its buffers. So it
// does when its output runs over the stream.
void expect_survives_corruption(const Decoder& decoder, abi::Filter filter = abi::Filter::none,
                                abi::Filter content = abi::Filter::none);

}  // namespace piggy::test
