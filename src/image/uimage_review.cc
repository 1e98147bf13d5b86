// The mistakes that make a well-formed uImage fail on the board, found while it is being made.
#include <fmt/core.h>

#include "base/limits.h"
#include "base/text.h"
#include "compress/compress.h"
#include "image/identify.h"
#include "image/kernel.h"
#include "image/nest.h"
#include "image/uimage.h"

namespace piggy::image::uimage {
namespace {

constexpr uint64_t kDefaultBootmLength = 8 * kMiB;

void review_label(const Header& header, const Payload& payload, Diagnostics& diagnostics,
                  Severity fatal) {
  if (!payload.compression) {
    diagnostics.add({fatal,
                     "the payload is compressed with xz, which U-Boot cannot unpack",
                     {},
                     "unpack it, and use --codec lzma; or wrap a zImage"});
  } else if (header.compression != *payload.compression) {
    diagnostics.add({fatal,
                     fmt::format("the label says {}, but the payload is {}",
                                 name_of(header.compression).title, describe(payload.bytes)),
                     {},
                     fmt::format("use --compression {}", name_of(*payload.compression).word)});
  } else if (is_legacy_lz4(payload.bytes)) {
    diagnostics.add({fatal,
                     "the payload is in lz4's legacy container (lz4 -l), which U-Boot refuses",
                     {},
                     "make it with piggy compress --codec lz4 --for u-boot"});
  } else if (header.compression == Compression::lzma && payload.bytes.read<Le64>(5) == UINT64_MAX) {
    diagnostics.note("the lzma stream does not state its size, which old U-Boots need",
                     "make it with piggy compress --codec lzma --for u-boot");
  }
}

void review_addresses(const Header& header, const Payload& payload, Diagnostics& diagnostics,
                      Severity fatal) {
  if (header.type == Type::kernel_noload) {
    if (header.compression != Compression::none) {
      diagnostics.warn("U-Boot 2023.01 and older cannot start a compressed kernel_noload image",
                       "give --load, with --type kernel");
    }
    return;
  }
  if (header.entry == header.load + kHeaderSize) {
    diagnostics.add(
        {fatal,
         "the entry is 64 bytes past the load address, but U-Boot loads the payload without its "
         "header, so the kernel would be entered after its start",
         {},
         fmt::format("use --load {0:#x} --entry {0:#x}; the file itself may still be put at {1:#x}",
                     header.entry, header.load)});
  } else if (header.entry < header.load ||
             header.entry - header.load >= payload.unpacked_size.value_or(kMaxUnpackedSize)) {
    diagnostics.add(
        {fatal,
         fmt::format("the entry {:#x} is outside the payload, which loads at {:#x}", header.entry,
                     header.load),
         {},
         fmt::format("a kernel is entered at its first byte: use --entry {:#x}", header.load)});
  }
  if (header.architecture == Architecture::arm && header.os == Os::linux_kernel &&
      header.load % 4 != 0) {
    diagnostics.add({fatal,
                     fmt::format("ARM code cannot run at {:#x}", header.load),
                     {},
                     "give a load address that is a multiple of 4"});
  }
}

void review_kernel(const Header& header, const Payload& payload, Diagnostics& diagnostics,
                   Severity fatal) {
  const Kind kind = identify(payload.bytes);
  if (header.os == Os::linux_kernel && (kind == Kind::elf || kind == Kind::uimage)) {
    diagnostics.add(
        {fatal,
         fmt::format("the payload is {}, which U-Boot would run as code", describe(payload.bytes)),
         {},
         "wrap the Image or the zImage; piggy build makes all three from a vmlinux"});
  }
  if (payload.is_arm64 && header.architecture != Architecture::arm64) {
    diagnostics.add({fatal,
                     "the payload is an arm64 Image, but the header says otherwise",
                     {},
                     "use --arch arm64"});
  }
  review_label(header, payload, diagnostics, fatal);
  review_addresses(header, payload, diagnostics, fatal);
  if (header.architecture == Architecture::arm && header.compression != Compression::none &&
      payload.unpacked_size > kDefaultBootmLength) {
    diagnostics.warn(
        fmt::format("the kernel unpacks to {} bytes, and U-Boot for ARM stops at 8 MiB by default",
                    with_commas(payload.unpacked_size.value_or(0))),
        "raise its CONFIG_SYS_BOOTM_LEN, or wrap a zImage");
  }
}

}  // namespace

Payload examine(ByteView bytes) {
  const Kind kind = identify(bytes);
  Payload payload{bytes, Compression::none, bytes.size(), kind == Kind::arm64_image};
  if (kind == Kind::zimage) {
    // A vendor's stub may have a payload that piggy cannot read, so only the header must be sound.
    const std::optional<abi::Descriptor> descriptor = read_zimage(bytes).descriptor;
    payload.is_arm64 = descriptor && descriptor->cpu == Cpu::arm64;
  } else if (kind != Kind::stream && kind != Kind::bzip2) {
    payload.release = kernel_release(bytes);
    return payload;
  }
  const Part root = open_nest(bytes);
  if (const auto* stream = root.as<StreamFacts>()) {
    if (root.damage) require_sound(root);
    payload.compression = named<Compression>(stream->name());
    payload.unpacked_size = stream->unpacked_size;
    payload.is_arm64 = innermost(root).kind == Kind::arm64_image;
  }
  const std::vector<const Part*> path = path_to_kernel(root);
  payload.release = kernel_release((path.empty() ? innermost(root) : *path.back()).bytes);
  return payload;
}

Payload glance_at(ByteView bytes) {
  const Kind kind = identify(bytes);
  if (kind == Kind::bzip2) return {bytes, Compression::bzip2};
  const std::optional<abi::Codec> codec = codec_of(bytes);
  if (!codec) return {bytes, Compression::none, bytes.size(), kind == Kind::arm64_image};
  Payload payload{bytes, named<Compression>(compress::name_of(*codec))};
  if (codec == abi::Codec::gzip && bytes.size() > 4) {
    // Padding after the stream would make it look empty.
    const uint32_t size = bytes.read<Le32>(bytes.size() - 4);
    if (size >= bytes.size() / 2 && size <= kMaxUnpackedSize) payload.unpacked_size = size;
  }
  return payload;
}

void review(const Header& header, const Payload& payload, Diagnostics& diagnostics,
            Severity fatal) {
  if (header.name.size() > kMaxNameSize) {
    diagnostics.warn(fmt::format("a uImage's name holds 32 bytes, so it is cut to \"{}\"",
                                 header.name.substr(0, kMaxNameSize)));
  }
  if (header.type == Type::flat_dt && header.compression == Compression::none &&
      identify(payload.bytes) != Kind::device_tree) {
    throw Error("the payload is not a compiled device tree",
                "if it is source, compile it with dtc -O dtb");
  }
  // U-Boot hands a ramdisk on as it is, whatever its label.
  if (header.type == Type::kernel || header.type == Type::kernel_noload) {
    review_kernel(header, payload, diagnostics, fatal);
  }
}

}  // namespace piggy::image::uimage
