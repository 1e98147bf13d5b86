// Runs a decoder on the host and on each ARM core, in QEMU.
//
// In every run the workspace and the output start dirty. The host has the sanitizers. On ARM the
// input, the output and the workspace each lie between two guard pages, the bytes beside them must
// not change, the heartbeat overwrites every register that it may, and the decoder must keep the
// callee-saved registers and use at most 2 KiB of stack. ARMv5 runs twice, because only the system
// emulator faults on an unaligned access and only the user emulator has the guard pages.
#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "abi/payload.h"
#include "base/bytes.h"
#include "decode/decode.h"

namespace piggy::decode {
std::ostream& operator<<(std::ostream& out, Status status);
}

namespace piggy::test {

struct Decoder {
  abi::Codec codec;
  size_t workspace_size;
  decode::Result (*portable)(const decode::Job&);
  std::string_view runner = {};  // its folder in the build, if not the codec's name
};

struct Trial {
  std::string name;
  Bytes stream;
  size_t capacity = 0;
  bool at_end = true;  // the buffers lie against the guard page after them, or the one before
  size_t in_gap = 0;   // bytes between the input and that page, to vary its alignment; under 64
  size_t out_gap = 0;  // likewise for the output
  bool heartbeat = true;
  // If not 0, the stream lies this far into the output buffer, so long as it fits. That is on ARM
  // only, since ASan would object to a memcpy whose source the output has overtaken.
  size_t lead = 0;
};

struct Decoded {
  decode::Status status = decode::Status::ok;
  Bytes output;  // empty unless the status is ok
  size_t beats = 0;
};

struct MachineResults {
  std::string machine;
  std::vector<Decoded> results;  // one for each trial
  std::string_view cpu = {};     // empty for the host

  // Whether that instruction set is another architecture's.
  bool is_foreign(abi::Filter code) const {
    return !cpu.empty() && code != abi::Filter::none &&
           (cpu == "arm64") != (code == abi::Filter::arm64);
  }
};

// Throws, naming the machine and the trial, if the decoder crashes, hangs or breaks a rule above.
std::vector<MachineResults> run_everywhere(const Decoder& decoder,
                                           const std::vector<Trial>& trials);

}  // namespace piggy::test
