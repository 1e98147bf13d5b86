#include "image/nest/identify.h"

#include <algorithm>

#include <fmt/core.h>

#include <bit>

#include "abi/zimage.h"
#include "base/limits.h"
#include "compress/compress.h"
#include "elf/reader.h"
#include "image/uimage/uimage.h"
#include "image/zimage/prefix.h"

namespace piggy::image {
namespace {

using abi::Codec;
using namespace std::string_view_literals;

// .lzma has no magic number, but few values of its fields occur, and its data starts with a zero.
bool is_lzma(ByteView input) {
  if (!input.holds(0, 14)) return false;
  const uint32_t dictionary = input.read<Le32>(1);
  const uint64_t size = input.read<Le64>(5);
  const bool round_dictionary =
      dictionary >= 4 * kKiB && (dictionary % kMiB == 0 || std::has_single_bit(dictionary / 3) ||
                                 std::has_single_bit(dictionary));
  return input.read<uint8_t>(0) < 9 * 5 * 5 && input.read<uint8_t>(0) != 0 && round_dictionary &&
         (size == UINT64_MAX || (size != 0 && size <= kMaxFileSize)) &&
         input.read<uint8_t>(13) == 0;
}

}  // namespace

bool may_be_lzma(ByteView input) {
  if (!input.holds(0, 14)) return false;
  const uint64_t size = input.read<Le64>(5);
  return input.read<uint8_t>(0) < 9 * 5 * 5 && input.read<uint8_t>(13) == 0 &&
         (size == UINT64_MAX || (size != 0 && size <= kMaxUnpackedSize));
}

bool has_arm64_header(ByteView input) { return input.has_at(0x38, "ARM\x64"); }

bool starts_with_arm_code(ByteView input) {
  if (!input.holds(0, 8)) return false;
  const auto begins_code = [](uint32_t first, uint32_t second) {
    const auto always_runs = [](uint32_t word) { return word >> 28 == 0xe || word >> 24 == 0xf1; };
    return first >> 24 == 0xea || (always_runs(first) && always_runs(second));
  };
  return begins_code(input.read<Le32>(0), input.read<Le32>(4)) ||
         begins_code(input.read<Be32>(0), input.read<Be32>(4));
}

bool is_padding(ByteView bytes) {
  return std::ranges::all_of(bytes, [](uint8_t byte) { return byte == 0 || byte == 0xff; });
}

bool is_legacy_lz4(ByteView input) { return input.has_at(0, "\x02\x21\x4c\x18"); }

std::optional<Codec> codec_of(ByteView input) {
  if (input.has_at(0, "\x1f\x8b\x08")) return Codec::gzip;
  if (input.has_at(0, "\x89LZO\0\r\n\x1a\n"sv)) return Codec::lzo;
  if (input.has_at(0, "\3757zXZ\0"sv)) return Codec::xz;
  if (input.has_at(0, "\x04\x22\x4d\x18") || is_legacy_lz4(input)) return Codec::lz4;
  if (input.has_at(0, "\x28\xb5\x2f\xfd")) return Codec::zstd;
  // pzstd starts with a frame that readers skip.
  if (input.has_at(0, "\x50\x2a\x4d\x18\x04\0\0\0"sv)) return Codec::zstd;
  if (is_lzma(input)) return Codec::lzma;
  return std::nullopt;
}

Kind identify(ByteView input) {
  if (input.empty()) return Kind::empty;
  if (elf::is_elf(input)) return Kind::elf;
  if (input.has_at(0, "\x27\x05\x19\x56")) return Kind::uimage;
  if (input.has_at(0, "\xd0\x0d\xfe\xed")) return Kind::device_tree;
  // The stream of a short or stored file may show the magic number of what is in it.
  const std::optional<Codec> codec = codec_of(input);
  if (codec && codec != Codec::lzma) return Kind::stream;
  if (input.has_at(0x24, "\x18\x28\x6f\x01") || input.has_at(0x24, "\x01\x6f\x28\x18")) {
    return Kind::zimage;
  }
  if (has_arm64_header(input)) {
    return input.has_at(PIGGY_DESCRIPTOR_OFFSET + 4, "PIGY") ? Kind::zimage : Kind::arm64_image;
  }
  if (input.has_at(0, "MZ") && input.has_at(4, "zimg")) return Kind::efi_zboot;
  if (input.has_at(0, "BZh") && input.has_at(4, "1AY&SY")) return Kind::bzip2;
  if (uimage::has_sound_header(input)) return Kind::uimage;  // with a vendor's magic number
  if (code_before_zimage(input)) return Kind::prefixed;
  return codec ? Kind::stream : Kind::unknown;
}

std::string describe(ByteView input) {
  switch (identify(input)) {
    case Kind::empty: return "an empty file";
    case Kind::elf: return "an ELF file";
    case Kind::zimage: return "a zImage";
    case Kind::prefixed: return "a zImage behind a prefix";
    case Kind::arm64_image: return "an arm64 Image";
    case Kind::efi_zboot: return "an EFI zboot image";
    case Kind::uimage: return "a uImage";
    case Kind::device_tree: return "a device tree or a FIT";
    case Kind::bzip2: return "compressed with bzip2";
    case Kind::stream:
      return fmt::format("compressed with {}",
                         compress::name_of(codec_of(input).value_or(Codec::none)));
    default: break;
  }
  return "plain data";
}

}  // namespace piggy::image
