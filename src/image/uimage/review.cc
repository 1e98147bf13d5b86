// The mistakes that make a well-formed uImage, or a FIT's image, fail on the board.
//
// U-Boot believes the header: it unpacks what the label names, and jumps to whatever the payload
// is. So each rule sets a field against the bytes. A rule is silent wherever a build in real use
// breaks it without harm, such as the label of a ramdisk or a script.
#include <fmt/core.h>

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"
#include "image/fdt/device_tree.h"
#include "image/fit/fit.h"
#include "image/kernel/kernel.h"
#include "image/nest/identify.h"
#include "image/uimage/script_review.h"
#include "image/uimage/uimage.h"
#include "image/zimage/prefix.h"

namespace piggy::image::uimage {
namespace {

constexpr uint64_t kDefaultBootmLength = 8 * kMiB;

bool is_text(ByteView bytes) {
  const std::string_view start = bytes.text().substr(0, 256);
  return !start.empty() && std::ranges::all_of(start, [](char letter) {
    return (letter >= ' ' && letter <= '~') || (letter >= '\t' && letter <= '\r');
  });
}

// Completes "the payload is ...", for what is surely no program that starts at its first byte.
std::optional<std::string> kind_of_data(ByteView bytes) {
  const Kind kind = identify(bytes);
  if (kind == Kind::device_tree) return fit::is_fit(bytes) ? "a FIT" : "a device tree";
  if (kind == Kind::uimage || kind == Kind::stream || kind == Kind::bzip2) return describe(bytes);
  if (is_cpio(bytes)) return "a cpio archive";
  if (bytes.has_at(0, "hsqs")) return "a SquashFS";
  if (bytes.has_at(0, "ANDROID!")) return "an Android boot image";
  if (is_text(bytes)) return "text";
  return std::nullopt;
}

bool is_arm_zimage(ByteView bytes) {
  const Kind kind = identify(bytes);
  return (kind == Kind::zimage || kind == Kind::prefixed) && !has_arm64_header(bytes);
}

bool is_arm_kernel(ByteView bytes) {
  return is_arm_zimage(bytes) ||
         (starts_with_arm_code(bytes) && !has_arm64_header(bytes) && oldest_architecture(bytes));
}

class Reviewer {
 public:
  Reviewer(const Header& header, const Payload& payload, Diagnostics& diagnostics, Severity fatal,
           Form form)
      : header_(header),
        payload_(payload),
        content_(payload.compression == Compression::none ? payload.bytes
                                                          : payload.unpacked.bytes()),
        diagnostics_(diagnostics),
        fatal_(fatal),
        form_(form) {}

  void run() {
    switch (header_.type) {
      case Type::kernel:
      case Type::kernel_noload: return review_kernel();
      case Type::multi: return holds_kernel() ? review_kernel() : void();
      case Type::ramdisk: return review_ramdisk();
      case Type::flat_dt: return review_device_tree();
      case Type::script: return review_script(payload_.bytes, diagnostics_, fatal_);
      default: return review_other();
    }
  }

  // A multi-file image may as well be a bundle for imxtract, which is never started.
  bool holds_kernel() const {
    return has_arm64_header(content_) || is_arm_zimage(content_) ||
           (header_.os == Os::linux_kernel && !kernel_release(content_).empty());
  }

 private:
  void fail(std::string message, std::string help) {
    diagnostics_.add({fatal_, std::move(message), {}, std::move(help)});
  }

  void review_label() {
    if (!payload_.compression) {
      fail(fmt::format("the payload is compressed with {}, which U-Boot cannot unpack",
                       payload_.codec_name()),
           "unpack it, and use --codec lzma; or wrap a zImage");
    } else if (header_.compression != *payload_.compression) {
      fail(fmt::format("the label says {}, but the payload is {}",
                       name_of(header_.compression).title, describe(payload_.bytes)),
           fmt::format("use --compression {}", name_of(*payload_.compression).word));
    } else if (compress::is_legacy_lz4(payload_.bytes)) {
      fail("the payload is in lz4's legacy container (lz4 -l), which U-Boot refuses",
           "make it with piggy compress --codec lz4 --for u-boot");
    } else if (header_.compression == Compression::lzma &&
               payload_.bytes.read<Le64>(5) == UINT64_MAX) {
      diagnostics_.note("the lzma stream does not state its size, which old U-Boots need",
                        "make it with piggy compress --codec lzma --for u-boot");
    }
    if (payload_.damage) fail(payload_.damage->message, payload_.damage->help);
  }

  // Returns whether the content can be code.
  bool review_program(bool may_be_elf) {
    const Kind kind = identify(content_);
    std::optional<std::string> what = kind_of_data(content_);
    if (!may_be_elf && (kind == Kind::elf || kind == Kind::efi_zboot)) what = describe(content_);
    if (!what) return true;
    const bool is_kernel = header_.type != Type::standalone && header_.type != Type::firmware;
    fail(fmt::format("the payload {} {}, which U-Boot would run as code",
                     payload_.compression == Compression::none ? "is" : "unpacks to data that is",
                     *what),
         is_kernel ? "wrap the Image or the zImage; piggy build makes all three from a vmlinux"
                   : "wrap the program's raw bytes; piggy flat makes them of an ELF file");
    return false;
  }

  void review_architecture() {
    const Architecture stated = header_.architecture;
    if (payload_.is_arm64 || has_arm64_header(content_)) {
      if (stated == Architecture::arm64) return;
      fail("the payload is an arm64 Image, but the header says otherwise", "use --arch arm64");
    } else if (stated != Architecture::arm && is_arm_kernel(content_)) {
      fail(fmt::format("the payload is a kernel for 32-bit ARM, but the header says {}",
                       name_of(stated).word),
           "use --arch arm");
    } else if (header_.os != Os::linux_kernel || content_.empty()) {
      return;
    } else if (stated == Architecture::arm64) {
      diagnostics_.warn(
          "the payload has no arm64 Image header, and U-Boot from 2024.04 on starts no Linux "
          "without",
          "wrap the Image; for another system, name that with --os");
    } else if (stated == Architecture::arm && is_entered_at_start() && !is_arm_zimage(content_) &&
               !starts_with_arm_code(content_)) {
      diagnostics_.warn("the payload does not start with ARM code, as an Image or a zImage does",
                        "see that it is the right file, and has no header of its own");
    }
  }

  // An odd entry, for Thumb code, does not count.
  bool is_entered_at_start() const {
    return header_.entry == (header_.type == Type::kernel_noload ? 0 : header_.load);
  }

  // U-Boot finds the room itself, and guesses its size from that of the stream.
  void review_compressed_noload() {
    const auto fits = [&](uint64_t factor) {
      return payload_.unpacked_size <= align_up(factor * payload_.bytes.size(), kMiB);
    };
    const std::string help = "give --load, with --type kernel";
    if (!fits(8)) {
      fail(
          "the kernel unpacks to over eight times its size, and no U-Boot allows a compressed "
          "kernel_noload image that much",
          help);
    } else if (!fits(4)) {
      diagnostics_.warn(
          "the kernel unpacks to over four times its size, which as kernel_noload needs U-Boot "
          "2026.10; from 2024.04 on it overruns its buffer, and older ones cannot start it",
          help);
    } else {
      diagnostics_.warn("U-Boot before 2024.04 cannot start a compressed kernel_noload image",
                        help);
    }
  }

  void review_addresses() {
    if (header_.entry == header_.load + kHeaderSize) {
      fail(
          "the entry is 64 bytes past the load address, but U-Boot loads the payload without its "
          "header, so the kernel would be entered after its start",
          fmt::format(
              "use --load {0:#x} --entry {0:#x}; the file itself may still be put at {1:#x}",
              header_.entry, header_.load));
    } else if (header_.entry < header_.load ||
               header_.entry - header_.load >= payload_.unpacked_size.value_or(kMaxUnpackedSize)) {
      fail(fmt::format("the entry {:#x} is outside the payload, which loads at {:#x}",
                       header_.entry, header_.load),
           fmt::format("a kernel is entered at its first byte: use --entry {:#x}", header_.load));
    }
    if (header_.architecture == Architecture::arm && header_.os == Os::linux_kernel &&
        header_.load % 4 != 0) {
      fail(fmt::format("ARM code cannot run at {:#x}", header_.load),
           "give a load address that is a multiple of 4");
    }
  }

  void review_kernel() {
    if (review_program(header_.os != Os::linux_kernel && header_.os != Os::u_boot)) {
      review_architecture();
    }
    review_label();
    if (header_.type != Type::kernel_noload) review_addresses();
    if (fatal_ != Severity::error && header_.compression != Compression::none)
      review_room_to_unpack();
  }

  void review_room_to_unpack() {
    if (header_.type == Type::kernel_noload) {
      if (header_.compression == payload_.compression) review_compressed_noload();
    } else if (header_.architecture == Architecture::arm &&
               payload_.unpacked_size > kDefaultBootmLength) {
      diagnostics_.warn(
          fmt::format(
              "the kernel unpacks to {} bytes, and U-Boot for ARM stops at 8 MiB by default",
              with_commas(payload_.unpacked_size.value_or(0))),
          "raise its CONFIG_SYS_BOOTM_LEN, or wrap a zImage");
    }
  }

  // U-Boot hands a ramdisk on as it is, whatever its label.
  void review_ramdisk() {
    const Kind kind = identify(payload_.bytes);
    if (header_.os != Os::linux_kernel || kind == Kind::unknown || kind == Kind::empty ||
        kind == Kind::stream || kind == Kind::bzip2) {
      return;
    }
    diagnostics_.warn(fmt::format("the ramdisk is {}, not an archive or a file system",
                                  kind_of_data(payload_.bytes).value_or(describe(payload_.bytes))),
                      kind == Kind::uimage ? "give the archive itself, which piggy unpack takes out"
                                           : "see that it is the right file");
  }

  void review_device_tree() {
    if (form_ == Form::legacy && header_.compression != Compression::none) {
      fail(fmt::format("the label says {}, and U-Boot takes no compressed device tree in a uImage",
                       name_of(header_.compression).title),
           "give the DTB as it is, and use --compression none");
    } else {
      review_label();
    }
    if (content_.empty()) return;
    if (const Kind kind = identify(content_); kind != Kind::device_tree && kind != Kind::unknown) {
      return fail(fmt::format("this is {}, not a DTB", describe(content_)), "give the DTB");
    }
    try {
      checked_view(content_);
    } catch (const Error& error) {
      fail(error.diagnostic().message, error.diagnostic().help);
    }
    if (fit::is_fit(content_)) fail("this is a FIT, not a board's device tree", "give the DTB");
  }

  // Firmware may be anything, since a driver or a script may be what reads it.
  void review_other() {
    const bool is_started = header_.type == Type::standalone ||
                            (header_.type == Type::firmware && header_.os == Os::u_boot);
    const bool names_a_codec = header_.compression != Compression::none;
    if (is_started && identify(content_) == Kind::elf) review_program(false);
    if (header_.type == Type::standalone ||
        (names_a_codec && (form_ == Form::fit || payload_.compression != Compression::none))) {
      review_label();
    }
  }

  const Header& header_;
  const Payload& payload_;
  ByteView content_;  // once it is unpacked; empty if that is not known
  Diagnostics& diagnostics_;
  Severity fatal_;
  Form form_;
};

}  // namespace

void review(const Header& header, const Payload& payload, Diagnostics& diagnostics, Severity fatal,
            Form form) {
  if (header.name.size() > kMaxNameSize) {
    diagnostics.warn(fmt::format("a uImage's name holds 32 bytes, so it is cut to \"{}\"",
                                 header.name.substr(0, kMaxNameSize)));
  }
  if (form == Form::legacy && header.type == Type::flat_dt &&
      header.compression == Compression::none && identify(payload.bytes) != Kind::device_tree) {
    throw Error("the payload is not a compiled device tree",
                "if it is source, compile it with dtc -O dtb");
  }
  Reviewer(header, payload, diagnostics, fatal, form).run();
}

// bootm takes the second file for the ramdisk and the third for the device tree.
void review_further_parts(const Header& header, const Payload& first,
                          const std::vector<ByteView>& parts, Diagnostics& diagnostics,
                          Severity fatal) {
  if (header.type != Type::multi ||
      !Reviewer(header, first, diagnostics, fatal, Form::legacy).holds_kernel()) {
    return;
  }
  constexpr Type kTypes[] = {Type::kernel, Type::ramdisk, Type::flat_dt};
  for (size_t index = 1; index < std::min(parts.size(), std::size(kTypes)); ++index) {
    const Header own = {header.os, header.architecture, kTypes[index]};
    // Only the kernel is unpacked.
    const Payload as_stored = {parts[index], Compression::none};
    Diagnostics found;
    Reviewer(own, as_stored, found, fatal, Form::legacy).run();
    for (Diagnostic each : found.all()) {
      each.message.insert(0, index == 1 ? "bootm takes the second file for the ramdisk: "
                                        : "bootm takes the third file for the device tree: ");
      diagnostics.add(std::move(each));
    }
  }
}

}  // namespace piggy::image::uimage
