#include "image/flat/records.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"

namespace piggy::image {
namespace {

constexpr size_t kRecordSize = 16;
constexpr size_t kLongestTitle = 40;

// Both formats have lines of a mark, bytes in hex, and a checksum made from the sum of those.
class Lines {
 public:
  explicit Lines(const std::vector<Piece>& pieces) {
    size_t records = 8;
    for (const Piece& piece : pieces) records += piece.bytes.size() / kRecordSize + 2;
    text_.reserve(records * (2 * kRecordSize + 17));
  }

  // `head` is a number of `head_size` bytes. The checksum brings the sum to `total`.
  void add(std::string_view mark, uint64_t head, size_t head_size, ByteView data, uint8_t total) {
    uint8_t line[2 * (kLongestTitle + 8)];
    uint8_t* at = std::copy(mark.begin(), mark.end(), line);
    const auto put = [&](uint8_t byte) {
      *at++ = "0123456789ABCDEF"[byte >> 4];
      *at++ = "0123456789ABCDEF"[byte & 15];
      total -= byte;
    };
    while (head_size-- != 0) put(head >> 8 * head_size);
    for (const uint8_t byte : data) put(byte);
    put(total);
    *at++ = '\r';
    *at++ = '\n';
    text_.insert(text_.end(), line, at);
  }

  Bytes take() { return std::move(text_); }

 private:
  Bytes text_;
};

// A 64-bit address counts as 32-bit if it is one with its sign extended.
uint32_t narrow_address(const Piece& piece) {
  const uint64_t address =
      piece.address >= 0xffffffff80000000 ? piece.address & UINT32_MAX : piece.address;
  if (address > UINT32_MAX || address + piece.bytes.size() - 1 > UINT32_MAX) {
    throw Error(fmt::format("the data at {:#x} lies past the 32-bit addresses of this format",
                            piece.address),
                "write a flat binary");
  }
  return address;
}

}  // namespace

Bytes intel_hex(const std::vector<Piece>& pieces, uint64_t entry) {
  enum Type : uint8_t { kData, kEnd, kSegment, kSegmentedEntry, kUpperHalf, kEntry };
  constexpr uint32_t kSegmentedLimit = 0x100000;
  Lines lines(pieces);
  const auto add = [&](Type type, uint16_t offset, ByteView data) {
    lines.add(":", data.size() << 24 | size_t{offset} << 8 | type, 4, data, 0);
  };

  uint32_t base = 0;
  for (const Piece& piece : pieces) {
    uint32_t address = narrow_address(piece);
    for (ByteView rest = piece.bytes; !rest.empty();) {
      if (address >> 16 != base >> 16) {
        // The 8086's segments serve the first MiB, and are reset on leaving it.
        if (base < kSegmentedLimit && address < kSegmentedLimit) {
          add(kSegment, 0, bytes_of(Be16(address >> 16 << 12)));
        } else {
          if (base != 0 && base < kSegmentedLimit) add(kSegment, 0, bytes_of(Be16(0)));
          add(kUpperHalf, 0, bytes_of(Be16(address >> 16)));
        }
        base = address >> 16 << 16;
      }
      const size_t size = std::min({rest.size(), kRecordSize, size_t{0x10000} - (address - base)});
      add(kData, address - base, rest.slice(0, size));
      rest = rest.from(size);
      address += size;
    }
  }
  if (entry >= kSegmentedLimit) {
    add(kEntry, 0, bytes_of(Be32(entry)));
  } else if (entry != 0) {
    add(kSegmentedEntry, 0, bytes_of(Be32(entry >> 16 << 28 | (entry & 0xffff))));
  }
  add(kEnd, 0, {});
  return lines.take();
}

Bytes s_records(const std::vector<Piece>& pieces, uint64_t entry, std::string_view title) {
  uint32_t last = 0;
  for (const Piece& piece : pieces) {
    last = std::max<uint32_t>(last, narrow_address(piece) + piece.bytes.size() - 1);
  }
  const size_t width = last > 0xffffff ? 4 : last > 0xffff ? 3 : 2;
  Lines lines(pieces);
  const auto add = [&](size_t type, size_t address_size, uint64_t address, ByteView data) {
    const char mark[] = {'S', static_cast<char>('0' + type)};
    const uint64_t count = address_size + data.size() + 1;
    const size_t bits = 8 * address_size;
    lines.add({mark, 2}, count << bits | address % (uint64_t{1} << bits), address_size + 1, data,
              0xff);
  };

  add(0, 2, 0, ByteView(title.substr(0, kLongestTitle)));
  for (const auto& [address, bytes] : pieces) {
    for (size_t at = 0; at < bytes.size(); at += kRecordSize) {
      add(width - 1, width, address + at,
          bytes.slice(at, std::min(kRecordSize, bytes.size() - at)));
    }
  }
  add(11 - width, width, entry, {});
  return lines.take();
}

}  // namespace piggy::image
