#include "image/uimage/uimage.h"

#include <fmt/core.h>
#include <libdeflate.h>

#include "base/limits.h"
#include "base/text.h"

namespace piggy::image::uimage {
namespace {

struct StoredHeader {
  Be32 magic, header_crc, time, size, load, entry, data_crc;
  Os os;
  Architecture architecture;
  Type type;
  Compression compression;
  char name[kMaxNameSize];  // with no terminator if it is full
};
static_assert(sizeof(StoredHeader) == kHeaderSize);

uint32_t crc_of(ByteView bytes) { return libdeflate_crc32(0, bytes.data(), bytes.size()); }

uint32_t crc_of_header(StoredHeader header) {
  header.header_crc = 0;
  return crc_of(bytes_of(header));
}

uint32_t narrow_address(uint64_t address, std::string_view what) {
  if (address > UINT32_MAX) {
    throw Error(fmt::format("the {} {:#x} does not fit a uImage's 32 bits", what, address),
                "use a FIT, which holds 64-bit addresses");
  }
  return address;
}

void check_parts(Type type, const std::vector<ByteView>& parts) {
  if (!is_legacy(type)) {
    throw UsageError(fmt::format("{} is not a type of uImage that piggy makes", name_of(type).word),
                     "use mkimage for a boot ROM's format");
  }
  if (parts.empty() || (parts.size() > 1 && !has_size_list(type))) {
    throw UsageError(
        fmt::format("a uImage of type {} holds one file, not {}", name_of(type).word, parts.size()),
        "use --type multi for several");
  }
  uint64_t size = kHeaderSize;
  for (const ByteView part : parts) {
    if (part.empty()) throw Error("a uImage cannot hold an empty file");
    size += part.size() + 8;
  }
  if (size > UINT32_MAX) throw Error("the data is over a uImage's limit of 4 GiB");
}

std::vector<ByteView> split_parts(ByteView data) {
  size_t count = 0;
  while (data.read<Be32>(4 * count, "the list of parts") != 0) {
    if (++count > kMaxParts) {
      throw OverLimit(
          fmt::format("the uImage has more than the limit of {} parts", with_commas(kMaxParts)));
    }
  }
  std::vector<ByteView> parts;
  uint64_t offset = 4 * (count + 1);
  for (const Be32 size : data.table<Be32>(0, count, "the list of parts")) {
    parts.push_back(data.slice(offset, size, "a part of the uImage"));
    offset = align_up(offset + size, 4);
  }
  return parts;
}

}  // namespace

Header with_payloads_addresses(Header header, ByteView payload) {
  if (header.os != Os::tee) return header;
  constexpr uint32_t kOpteeHeaderSize = 28;
  const uint32_t entry = payload.read<Le32>(16, "the OP-TEE header");
  header.entry = entry;
  header.load = entry - kOpteeHeaderSize;
  return header;
}

Bytes make_header(const Header& header, ByteView data) {
  StoredHeader stored{.magic = header.magic,
                      .time = header.time,
                      .load = narrow_address(header.load, "load address"),
                      .entry = narrow_address(header.entry, "entry point"),
                      .os = header.os,
                      .architecture = header.architecture,
                      .type = header.type,
                      .compression = header.compression};
  header.name.copy(stored.name, kMaxNameSize);
  stored.size = data.size();
  stored.data_crc = crc_of(data);
  stored.header_crc = crc_of_header(stored);
  return bytes_of(stored).copy();
}

Bytes make(const Header& header, const std::vector<ByteView>& parts) {
  check_parts(header.type, parts);
  Bytes image(kHeaderSize);
  if (has_size_list(header.type)) {
    for (const ByteView part : parts) append(image, bytes_of(Be32(part.size())));
    append(image, bytes_of(Be32(0)));
  }
  for (const ByteView part : parts) {
    pad_to_multiple(image, 4);
    append(image, part);
  }
  overwrite(image, 0, make_header(header, ByteView(image).from(kHeaderSize)));
  return image;
}

bool has_sound_header(ByteView input) {
  if (!input.holds(0, kHeaderSize)) return false;
  const auto stored = input.read<StoredHeader>(0);
  return crc_of_header(stored) == stored.header_crc;
}

Parsed parse(ByteView input) {
  const auto stored = input.read<StoredHeader>(0, "the uImage header");
  if (!has_sound_header(input)) {
    if (stored.magic != kMagic) throw Error("this is not a uImage");
    throw Error(fmt::format("the uImage header at offset {:#x} fails its checksum", input.origin()),
                "the file is damaged; copy or build it again");
  }
  Parsed parsed = parse_unverified(input);
  if (parsed.checksums.back().verdict != Checksum::Verdict::good) {
    throw Error(fmt::format("the uImage's data at offset {:#x} fails its checksum",
                            input.origin() + kHeaderSize),
                "the file is damaged; copy or build it again");
  }
  return parsed;
}

Parsed parse_unverified(ByteView input) {
  const auto stored = input.read<StoredHeader>(0, "the uImage header");
  const ByteView data = input.slice(kHeaderSize, stored.size, "the uImage's data");
  const std::string_view name(stored.name, kMaxNameSize);
  return {{.os = stored.os,
           .architecture = stored.architecture,
           .type = stored.type,
           .compression = stored.compression,
           .load = stored.load,
           .entry = stored.entry,
           .time = stored.time,
           .name = std::string(name.substr(0, name.find('\0'))),
           .magic = stored.magic},
          has_size_list(stored.type) ? split_parts(data) : std::vector{data},
          kHeaderSize + data.size(),
          {compare("header", "crc32", stored.header_crc, crc_of_header(stored)),
           compare("data", "crc32", stored.data_crc, crc_of(data))}};
}

Bytes remake(ByteView old, Compression compression, const std::vector<ByteView>& parts) {
  Header header = parse_unverified(old).header;
  header.compression = compression;
  // Some vendors keep fields of their own after the name's terminator.
  header.name = old.slice(offsetof(StoredHeader, name), kMaxNameSize).text();
  return make(header, parts);
}

}  // namespace piggy::image::uimage
