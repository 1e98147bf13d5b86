#include <libdeflate.h>

#include "abi/checksum.h"
#include "abi/zimage.h"
#include "fuzz/target.h"

namespace piggy::fuzz {
namespace {

using File = std::span<uint8_t>;

ByteView view_of(File file) { return {file.data(), file.size()}; }

// Stores the sum of the `size` bytes at `start`, if the file has both places.
template <class Word, class Sum>
void store_sum(File file, size_t at, size_t start, size_t size, const Sum& sum) {
  if (!view_of(file).holds(start, size) || !view_of(file).holds(at, sizeof(Word))) return;
  const Word word(sum(view_of(file).slice(start, size)));
  std::memcpy(&file[at], &word, sizeof word);
}

uint32_t crc32(ByteView bytes) { return libdeflate_crc32(0, bytes.data(), bytes.size()); }
uint32_t adler32(ByteView bytes) { return libdeflate_adler32(1, bytes.data(), bytes.size()); }
uint32_t piggys_sum(ByteView bytes) { return abi::checksum(bytes.copy().data(), bytes.size()); }

void mend_uimage(File file) {
  constexpr size_t kHeaderSize = 64;
  mend_checksums(file.subspan(kHeaderSize));
  store_sum<Be32>(file, 24, kHeaderSize, view_of(file).read<Be32>(12), crc32);
  std::memset(&file[4], 0, 4);
  store_sum<Be32>(file, 4, 0, kHeaderSize, crc32);
}

void mend_zimage(File file) {
  for (const size_t field :
       {offsetof(abi::Descriptor, payload), offsetof(abi::Descriptor, initrd)}) {
    const size_t at = PIGGY_DESCRIPTOR_OFFSET + field;
    const auto part = view_of(file).read<abi::Part>(at);
    if (part.size == 0) continue;
    store_sum<Le32>(file, at + offsetof(abi::Part, checksum), part.offset,
                    align_up(part.size, abi::kChecksumBlock), piggys_sum);
  }
}

// The stream's header, and that of its first block.
void mend_xz(File file) {
  store_sum<Le32>(file, 8, 6, 2, crc32);
  const size_t size = size_t{4} * file[12];
  if (size != 0) store_sum<Le32>(file, 12 + size, 12, size, crc32);
}

void mend_lzop(File file) {
  constexpr size_t kMagicSize = 9;
  constexpr size_t kNameSizeOffset = 33;
  const size_t end = kNameSizeOffset + 1 + file[kNameSizeOffset];
  store_sum<Be32>(file, end, kMagicSize, end - kMagicSize, adler32);
}

}  // namespace

void mend_checksums(File file) {
  const ByteView bytes = view_of(file);
  if (bytes.size() < 64) return;
  if (bytes.has_at(0, "\x27\x05\x19\x56")) return mend_uimage(file);
  if (bytes.has_at(0, "\3757zXZ")) return mend_xz(file);
  if (bytes.has_at(0, "\x89LZO")) return mend_lzop(file);
  if (bytes.holds(PIGGY_DESCRIPTOR_OFFSET, PIGGY_DESCRIPTOR_SIZE) &&
      bytes.has_at(PIGGY_DESCRIPTOR_OFFSET + 4, "PIGY")) {
    mend_zimage(file);
  }
}

}  // namespace piggy::fuzz
