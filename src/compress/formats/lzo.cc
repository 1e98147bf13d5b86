// LZO1X in lzop's container.
//
// After a header come independent blocks, each with its unpacked size, its packed size and its
// checksums, all big-endian. Equal sizes mark a stored block, and an unpacked size of 0 the end.
// The kernel and U-Boot ignore the header's flags and skip exactly one checksum a block, and the
// kernel takes no block over 256 KiB, so one dialect serves every reader.
//
// liblzo2 is under the GPL. With PIGGY_LZO off nothing of it is used, and both directions refuse.
#include "base/error.h"
#include "compress/formats/formats.h"

namespace piggy::compress {

constexpr std::string_view kLzopMagic("\x89LZO\0\r\n\x1a\n", 9);

bool starts_as_lzo(ByteView input) { return input.has_at(0, kLzopMagic); }

}  // namespace piggy::compress

#if PIGGY_LZO

#include <fmt/core.h>
#include <lzo/lzo1x.h>

#include <algorithm>

#include "base/parallel.h"
#include "base/text.h"

namespace piggy::compress {
namespace {

constexpr size_t kLzopBlockSize = 256 << 10;
constexpr size_t kMaxLzopBlockSize = 64 << 20;  // lzop's own limit
constexpr uint16_t kLongHeaderVersion = 0x0940;
constexpr uint32_t kMaxDeltaDistance = 16;
constexpr int kLzoLevel = 8;
constexpr int kBestLzoLevel = 9;

enum Method : uint8_t { kLzo1x1 = 1, kLzo1x115 = 2, kLzo1x999 = 3 };

enum Flag : uint32_t {
  kAdlerOfData = 0x1,
  kAdlerOfPacked = 0x2,
  kExtraField = 0x40,
  kCrcOfData = 0x100,
  kCrcOfPacked = 0x200,
  kDeltaFilter = 0x800,
  kCrcOfHeader = 0x1000,
  kMadeOnUnix = 0x03000000,
};

// What piggy writes after the magic. Nothing in it depends on the moment or the machine.
struct WrittenHeader {
  Be16 version = 0x1040;
  Be16 library_version = 0x20a0;
  Be16 version_needed = kLongHeaderVersion;
  uint8_t method = kLzo1x999;
  uint8_t level = 0;
  Be32 flags = kMadeOnUnix | kAdlerOfData;
  Be32 mode = 0100644;
  Be64 time = 0;
  uint8_t name_size = 0;
};

uint32_t adler_of(ByteView bytes) { return lzo_adler32(1, bytes.data(), bytes.size()); }
uint32_t lzop_crc_of(ByteView bytes) { return lzo_crc32(0, bytes.data(), bytes.size()); }

void start_library() {
  if (lzo_init() != LZO_E_OK) throw Error("liblzo2 does not match the headers of piggy's build");
}

Bytes pack(ByteView plain, int level) {
  Bytes workspace(LZO1X_999_MEM_COMPRESS);
  Bytes packed(plain.size() + plain.size() / 16 + 64 + 3);  // the library's stated worst case
  lzo_uint size = 0;
  if (lzo1x_999_compress_level(plain.data(), plain.size(), packed.data(), &size, workspace.data(),
                               nullptr, 0, nullptr, level) != LZO_E_OK) {
    throw Error("liblzo2 could not compress a block");
  }
  packed.resize(size);

  // Turns short matches into literals where that costs no byte, which spares the decoder steps.
  Bytes scratch(plain.size());
  lzo_uint scratch_size = scratch.size();
  if (lzo1x_optimize(packed.data(), size, scratch.data(), &scratch_size, nullptr) != LZO_E_OK) {
    throw Error("liblzo2 could not optimise a block");
  }
  return packed;
}

Bytes write_block(ByteView plain, int level) {
  const Bytes packed = pack(plain, level);
  const ByteView body = packed.size() < plain.size() ? ByteView(packed) : plain;
  const Be32 header[] = {static_cast<uint32_t>(plain.size()), static_cast<uint32_t>(body.size()),
                         adler_of(plain)};
  Bytes block = bytes_of(header).copy();
  append(block, body);
  return block;
}

class Reader {
 public:
  explicit Reader(ByteView input) : input_(input) {}

  size_t offset() const { return offset_; }
  ByteView since(size_t start) const { return input_.slice(start, offset_ - start); }

  ByteView take(size_t size) {
    if (!input_.holds(offset_, size)) fail_cut(Codec::lzo, input_);
    offset_ += size;
    return since(offset_ - size);
  }
  template <class T>
  T take() {
    return take(sizeof(T)).template read<T>(0);
  }
  std::optional<uint32_t> take_word_if(bool present) {
    return present ? std::optional<uint32_t>(take<Be32>()) : std::nullopt;
  }

  void require(bool condition, size_t offset, std::string_view cause) const {
    if (!condition) fail_corrupt(Codec::lzo, input_, offset, cause);
  }

 private:
  ByteView input_;
  size_t offset_ = 0;
};

struct LzopHeader {
  uint8_t method = 0;
  uint32_t flags = 0;
  uint32_t delta_distance = 0;  // lzop --filter
};

void check_header_sum(Reader& reader, size_t start, uint32_t flags) {
  const ByteView covered = reader.since(start);
  const uint32_t sum = flags & kCrcOfHeader ? lzop_crc_of(covered) : adler_of(covered);
  reader.require(reader.take<Be32>() == sum, start, "the header's checksum is wrong");
}

LzopHeader read_header(Reader& reader) {
  reader.require(reader.take(kLzopMagic.size()).text() == kLzopMagic, 0,
                 "it does not start with lzop's magic number");
  const size_t start = reader.offset();
  const bool is_long = reader.take<Be16>() >= kLongHeaderVersion;
  LzopHeader header;
  reader.take(is_long ? 4 : 2);  // more versions
  header.method = reader.take<uint8_t>();
  reader.take(is_long ? 1 : 0);  // the level
  header.flags = reader.take<Be32>();
  header.delta_distance = reader.take_word_if(header.flags & kDeltaFilter).value_or(0);
  reader.take(is_long ? 12 : 8);        // the mode and the time
  reader.take(reader.take<uint8_t>());  // the name
  check_header_sum(reader, start, header.flags);
  if (header.flags & kExtraField) {
    const size_t extra = reader.offset();
    reader.take(reader.take<Be32>());
    check_header_sum(reader, extra, header.flags);
  }
  reader.require(header.method >= kLzo1x1 && header.method <= kLzo1x999, start,
                 "its method is not LZO1X");
  reader.require(header.delta_distance <= kMaxDeltaDistance, start, "its filter is unknown");
  return header;
}

struct Checksums {
  bool match(ByteView bytes) const {
    return (!adler || *adler == adler_of(bytes)) && (!crc || *crc == lzop_crc_of(bytes));
  }
  std::optional<uint32_t> adler;
  std::optional<uint32_t> crc;
};

// Reads what follows a block's unpacked size.
Bytes read_block(Reader& reader, const LzopHeader& header, size_t size) {
  const size_t start = reader.offset() - sizeof(Be32);
  const size_t packed_size = reader.take<Be32>();
  reader.require(size <= kMaxLzopBlockSize && packed_size <= size, start,
                 "a block has impossible sizes");
  const bool stored = packed_size == size;
  const Checksums of_data{reader.take_word_if(header.flags & kAdlerOfData),
                          reader.take_word_if(header.flags & kCrcOfData)};
  const Checksums of_packed{reader.take_word_if(!stored && header.flags & kAdlerOfPacked),
                            reader.take_word_if(!stored && header.flags & kCrcOfPacked)};
  const ByteView packed = reader.take(packed_size);

  Bytes data = stored ? packed.copy() : Bytes(size);
  if (!stored) {
    lzo_uint made = size;
    const int status =
        lzo1x_decompress_safe(packed.data(), packed.size(), data.data(), &made, nullptr);
    reader.require(status == LZO_E_OK && made == size, start, "a block does not unpack");
  }
  if (const size_t distance = header.delta_distance; distance != 0) {
    for (size_t i = distance; i < size; ++i) data[i] += data[i - distance];
  }
  reader.require(of_packed.match(packed) && of_data.match(data), start,
                 "a block's checksum is wrong");
  return data;
}

std::string describe(const LzopHeader& header, size_t largest_block) {
  constexpr std::string_view kMethods[] = {"LZO1X-1", "LZO1X-1(15)", "LZO1X-999"};
  const std::string_view check = header.flags & kCrcOfData     ? "CRC-32"
                                 : header.flags & kAdlerOfData ? "Adler-32"
                                                               : "no checksum";
  return fmt::format("lzop container, {}, blocks up to {}, {}{}", kMethods[header.method - kLzo1x1],
                     human_size(largest_block), check,
                     header.delta_distance != 0 ? ", delta filter" : "");
}

}  // namespace

Bytes compress_lzo(ByteView input, const Options& options) {
  start_library();
  const uint8_t level = options.best ? kBestLzoLevel : kLzoLevel;
  std::vector<Bytes> blocks(align_up(input.size(), kLzopBlockSize) / kLzopBlockSize);
  parallel_for(blocks.size(), options.threads, [&](size_t i) {
    const size_t start = i * kLzopBlockSize;
    const ByteView plain = input.slice(start, std::min(kLzopBlockSize, input.size() - start));
    blocks[i] = write_block(plain, level);
    options.progress(plain.size());
  });

  const WrittenHeader header{.level = level};
  Bytes stream = ByteView(kLzopMagic).copy();
  append(stream, bytes_of(header));
  append(stream, bytes_of(Be32(adler_of(bytes_of(header)))));
  for (const Bytes& block : blocks) append(stream, block);
  append(stream, bytes_of(Be32(0)));
  return stream;
}

Unpacked decompress_lzo(ByteView input, size_t limit) {
  start_library();
  Reader reader(input);
  const LzopHeader header = read_header(reader);
  Bytes data = reserve_output(input, limit);
  size_t largest_block = 0;
  while (const size_t size = reader.take<Be32>()) {
    const Bytes block = read_block(reader, header, size);
    if (size > limit - data.size()) fail_over_limit(Codec::lzo, limit);
    append(data, block);
    largest_block = std::max(largest_block, size);
  }
  return {std::move(data), reader.offset(), describe(header, largest_block)};
}

}  // namespace piggy::compress

#else

namespace piggy::compress {
namespace {

[[noreturn]] void fail_left_out() {
  throw Error("this piggy was built without lzo",
              "use lz4, or install liblzo2-dev and build piggy with -DPIGGY_LZO=ON");
}

}  // namespace

Bytes compress_lzo(ByteView, const Options&) { fail_left_out(); }
Unpacked decompress_lzo(ByteView, size_t) { fail_left_out(); }

}  // namespace piggy::compress

#endif
