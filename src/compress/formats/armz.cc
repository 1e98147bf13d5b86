// Piggy's own codec. The encoder is in compress/armz, and the decoder is the device's.
#include "decode/armz/armz.h"

#include <fmt/core.h>
#include <libdeflate.h>

#include <algorithm>
#include <memory>

#include "base/pages.h"
#include "compress/armz/encoder.h"
#include "compress/formats/formats.h"

namespace piggy::compress {

bool starts_as_armz(ByteView input) {
  return input.has_at(0, "armz") && input.holds(0, 8) && input.read<Le16>(6) == 0;
}

Bytes compress_armz(ByteView input, const Options& options) {
  Bytes stream = armz::encode(input, options);
  // No other program checks this encoder's work, and a board is a bad place to find a fault in it.
  bool is_sound = false;
  try {
    is_sound = std::ranges::equal(decompress_armz(stream, input.size()).data, input);
  } catch (const Error&) {
  }
  if (!is_sound) {
    throw Error("piggy's armz stream does not unpack to its input, so nothing was written",
                "this is a fault in piggy; use --codec xz or zstd for this file");
  }
  return stream;
}

Unpacked decompress_armz(ByteView input, size_t limit) {
  namespace format = decode::armz;
  if (input.size() < sizeof(format::Header)) fail_cut(Codec::armz, input);
  const auto header = input.read<format::Header>(0);
  if (header.magic != format::kMagic) fail_corrupt(Codec::armz, input, 0, "no magic number");
  if (header.version > format::kVersion) {
    throw Error(
        fmt::format("this stream has version {} of armz, and this piggy reads up to version {}",
                    header.version, format::kVersion),
        "use a newer piggy");
  }
  if (header.stream_size > input.size()) fail_cut(Codec::armz, input);
  if (header.size > limit) fail_over_limit(Codec::armz, limit);
  // A block takes at least five bits, so a false size is refused before its memory is taken.
  if (header.size / format::kMaxBlockSize > 2 * size_t{header.stream_size}) {
    fail_corrupt(Codec::armz, input, offsetof(format::Header, size), "its size is impossible");
  }

  Bytes data = large_buffer({}, header.size);
  data.resize(header.size);
  struct alignas(decode::kWorkspaceAlignment) Workspace {
    uint8_t bytes[format::kWorkspaceSize];
  };
  const auto workspace = std::make_unique_for_overwrite<Workspace>();
  decode::Job job = {input.data(), input.size(), data.data(), data.size(), workspace.get()};
  struct {
    size_t offset = 0;
    void pass(size_t read, size_t /*written*/) { offset = read; }
  } last_block;
  job.tell_milestones_to(last_block);
  decode::NoMeter meter;
  if (format::decode_portably(job, meter).status != decode::Status::ok) {
    fail_corrupt(
        Codec::armz, input, last_block.offset,
        last_block.offset == 0 ? "its header has impossible values" : "a block does not decode");
  }
  if (libdeflate_crc32(0, data.data(), data.size()) != header.crc32) {
    fail_corrupt(Codec::armz, input, offsetof(format::Header, crc32), "its checksum is wrong");
  }
  constexpr std::string_view kCode[] = {"no code", "", "ARM code", "Thumb code", "arm64 code"};
  return {std::move(data), header.stream_size,
          fmt::format("version {}, {}", header.version, kCode[static_cast<size_t>(header.code)])};
}

}  // namespace piggy::compress
