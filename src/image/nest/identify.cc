#include "image/nest/identify.h"

#include <fmt/core.h>

#include <algorithm>

#include "abi/zimage.h"
#include "elf/reader.h"
#include "image/android/boot_image.h"
#include "image/uimage/uimage.h"
#include "image/zimage/prefix.h"

namespace piggy::image {

using abi::Codec;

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

Kind identify(ByteView input) {
  if (input.empty()) return Kind::empty;
  if (elf::is_elf(input)) return Kind::elf;
  if (input.has_at(0, "\x27\x05\x19\x56")) return Kind::uimage;
  if (input.has_at(0, "\xd0\x0d\xfe\xed")) return Kind::device_tree;
  if (android::has_magic(input)) return Kind::android;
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
    case Kind::android: return "an Android boot image";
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
