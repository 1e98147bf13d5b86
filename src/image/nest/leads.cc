#include "image/nest/leads.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "base/error.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "base/text.h"
#include "compress/compress.h"
#include "elf/format.h"
#include "image/android/boot_image.h"
#include "image/nest/identify.h"
#include "image/nest/sieve.h"
#include "image/uimage/uimage.h"

namespace piggy::image {
namespace {

using namespace std::string_view_literals;

constexpr size_t kMaxLeads = 1 << 20;

// A loader has each magic number in its code, so the tests look at other fields.

bool leads_to_tree(ByteView input) {
  const uint32_t size = input.read<Be32>(4);
  const uint32_t version = input.read<Be32>(20);
  return version >= 16 && version < 32 && input.read<Be32>(24) <= version &&
         input.read<Be32>(8) < size && input.read<Be32>(12) <= size;
}

bool leads_to_zimage(ByteView input) {
  const auto word = [&](size_t at) -> uint32_t { return input.read<Le32>(at); };
  const bool has_no_ops = word(0x10) == word(0x14) && word(0x14) == word(0x18) &&
                          starts_with_arm_code(input.from(0x10));
  return word(0x28) != word(0x2c) && (has_no_ops || input.has_at(0x34, "EEEE"));
}

bool leads_to_arm64_image(ByteView input) {
  constexpr uint8_t kReserved[24] = {};
  // Before Linux 3.17 there was no size, and one text offset. UEFI programs that borrow the magic
  // number have neither.
  if (input.read<Le64>(16) == 0 && input.read<Le64>(8) != 0x80000) return false;
  return input.slice(32, sizeof kReserved) == bytes_of(kReserved) && input.read<Le32>(0) != 0 &&
         input.read<Le64>(8) <= kGiB && input.read<Le64>(16) <= kMaxUnpackedSize &&
         input.read<Le64>(24) < 256;
}

bool leads_to_stream(ByteView input) { return codec_of(input).has_value(); }
bool leads_to_bzip2(ByteView input) { return identify(input) == Kind::bzip2; }
bool leads_to_zboot(ByteView input) { return identify(input) == Kind::efi_zboot; }
bool leads_to_squashfs(ByteView input) { return size_of_squashfs(input) != 0; }

struct Magic {
  std::string_view bytes;
  size_t offset;            // in the image
  bool (*leads)(ByteView);  // given 64 bytes at least
};

constexpr size_t kSmallestImage = 64;

constexpr Magic kMagics[] = {
    {"\x27\x05\x19\x56", 0, uimage::has_sound_header},
    {"\xd0\x0d\xfe\xed", 0, leads_to_tree},
    {"\x18\x28\x6f\x01", 0x24, leads_to_zimage},
    {"\x01\x6f\x28\x18", 0x24, leads_to_zimage},
    {"ARM\x64", 0x38, leads_to_arm64_image},
    {"zimg", 4, leads_to_zboot},
    {"OID!", 4, android::has_sound_header},
    {"VNDR", 0, android::has_sound_header},
    {"\177ELF", 0, may_be_vmlinux},
    {"hsqs", 0, leads_to_squashfs},
    {"\x1f\x8b\x08", 0, leads_to_stream},
    {"\3757zXZ", 0, leads_to_stream},
    {"\x89LZO", 0, leads_to_stream},
    {"\x02\x21\x4c\x18", 0, leads_to_stream},
    {"\x04\x22\x4d\x18", 0, leads_to_stream},
    {"\x28\xb5\x2f\xfd", 0, leads_to_stream},
    {"BZh", 0, leads_to_bzip2},
    // lzma has no magic number. These are the usual parameters, and OpenWrt's.
    {"\x5d\0\0"sv, 0, leads_to_stream},
    {"\x6d\0\0"sv, 0, leads_to_stream},
};

Sieve sieve_for_magics() {
  std::vector<std::string_view> magics;
  for (const Magic& magic : kMagics) magics.push_back(magic.bytes);
  return Sieve(magics);
}

class Search {
 public:
  explicit Search(ByteView file) : file_(file) {}

  // The leads whose magic number is in this range.
  std::vector<size_t> within(size_t start, size_t end) {
    std::vector<size_t> leads;
    sieve_.sift(file_, start, end, [&](size_t at) { try_magics(at, leads); });
    // A uImage with a vendor's magic number shows only by its checksum.
    for (size_t at = start; at < end; at += 4 * kKiB) {
      if (uimage::has_sound_header(file_.from(at))) add(at, leads);
    }
    return leads;
  }

 private:
  void try_magics(size_t at, std::vector<size_t>& leads) {
    const char first = file_.text()[at];
    for (const Magic& magic : kMagics) {
      if (magic.bytes[0] != first || !file_.has_at(at, magic.bytes) || at < magic.offset) continue;
      const ByteView rest = file_.from(at - magic.offset);
      if (rest.size() >= kSmallestImage && magic.leads(rest)) add(at - magic.offset, leads);
    }
  }

  void add(size_t offset, std::vector<size_t>& leads) {
    if (++count_ > kMaxLeads) {
      throw OverLimit(fmt::format("more than the limit of {} places look like an image's start",
                                  with_commas(kMaxLeads)),
                      "scan a part of the file, with --offset and --length");
    }
    leads.push_back(offset);
  }

  ByteView file_;
  Sieve sieve_ = sieve_for_magics();
  std::atomic<size_t> count_ = 0;
};

}  // namespace

std::vector<size_t> find_leads(ByteView file, unsigned threads) {
  constexpr size_t kChunk = 256 * kKiB;  // still in the cache for its second pass
  Search search(file);
  std::vector<std::vector<size_t>> chunks(file.size() / kChunk + 1);
  parallel_for(chunks.size(), threads, [&](size_t index) {
    chunks[index] = search.within(index * kChunk, std::min(file.size(), (index + 1) * kChunk));
  });
  std::vector<size_t> leads;
  for (const std::vector<size_t>& chunk : chunks)
    leads.insert(leads.end(), chunk.begin(), chunk.end());
  std::ranges::sort(leads);
  leads.erase(std::unique(leads.begin(), leads.end()), leads.end());
  return leads;
}

// A file system has thousands of libraries and modules. An arm64 vmlinux may have their type, but
// then its entry is at the top of the address space.
bool may_be_vmlinux(ByteView input) {
  const auto header = input.read<elf::FileHeader<elf::Little64>>(0);
  const elf::Machine machine{header.machine.value()};
  return machine == elf::Machine::aarch64
             ? header.entry >> 63 != 0
             : machine == elf::Machine::arm &&
                   elf::FileType{header.type.value()} == elf::FileType::executable;
}

size_t size_of_squashfs(ByteView input) {
  constexpr size_t kSuperblock = 96;
  if (!input.has_at(0, "hsqs") || !input.holds(0, kSuperblock)) return 0;
  const uint32_t block_size = input.read<Le32>(12);
  const uint16_t block_bits = input.read<Le16>(22);
  const uint64_t size = input.read<Le64>(40);
  const bool is_sound = input.read<Le16>(28) == 4 && block_bits <= 20 &&
                        block_size == 1U << block_bits && size >= kSuperblock;
  return is_sound && input.holds(0, size) ? size : 0;
}

}  // namespace piggy::image
