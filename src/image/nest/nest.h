// A file as the tree of what is inside it: uImage, zImage, xz stream, Image.
//
// Damage does not stop the opening. It is recorded in the part that has it, so that all the rest
// can be shown; a caller that needs the content calls require_sound().
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "base/file.h"
#include "base/limits.h"
#include "compress/compress.h"
#include "elf/format.h"
#include "image/android/boot_image.h"
#include "image/checksum.h"
#include "image/fit/fit.h"
#include "image/nest/identify.h"
#include "image/uimage/uimage.h"
#include "image/zimage/prefix.h"
#include "image/zimage/zimage_reader.h"

namespace piggy::image {

// What a part is to the one around it.
enum class Role {
  content,  // what the container is there for, and the file itself
  ramdisk,
  device_tree,   // in a multi-file uImage, a FIT or an Android image
  appended_dtb,  // right after a zImage, a stream, an Image or another tree
  other,         // a script, firmware, a further file
  trailer,       // padding, or anything else after the container's own end
};

struct StreamFacts {
  std::optional<abi::Codec> codec;         // unset for bzip2
  abi::Filter filter = abi::Filter::none;  // one that piggy's stub undoes; xz's is in `parameters`
  std::string parameters;
  size_t unpacked_size = 0;
  bool has_size_word = false;  // kbuild's, which counts as part of the stream

  std::string_view name() const { return codec ? compress::name_of(*codec) : "bzip2"; }
};

// A kernel as it runs: Kind::arm_image or Kind::arm64_image.
struct ImageFacts {
  std::string release;  // empty if it has no banner
  // From the arm64 header; text_offset also from a 32-bit kernel's entry code, since Linux 5.11.
  std::optional<uint64_t> text_offset;
  std::optional<uint64_t> size_in_memory;
  bool is_big_endian = false;
  bool has_efi_entry = false;
};

struct ElfFacts {
  elf::Machine machine = elf::Machine::arm;
  elf::FileType type = elf::FileType::executable;
  bool is_64_bit = false;
  bool is_big_endian = false;
  std::string release;
};

struct DeviceTreeFacts {
  std::string model;
  std::string compatible;  // the first, which names the board
  std::string command_line;
  bool is_overlay = false;
};

struct ZbootFacts {
  std::string compression;  // as the header names it
};

struct Part {
  Kind kind = Kind::unknown;
  Role role = Role::content;
  // The part with its children, but for a trailer and an appended device tree, which follow it.
  // origin() is its offset in the file, or else in what the nearest stream around it unpacks to.
  ByteView bytes;
  std::optional<uint64_t> load, entry;  // as a uImage, a FIT's image or an ELF file gives them
  std::vector<Checksum> checksums;
  bool is_signed = false;      // for Secure Boot; the signature is in `bytes`, or follows the trees
  bool is_open_ended = false;  // a raw Image that does not say where it ends
  std::optional<Diagnostic> damage;
  // By kind; a damaged part may have none. A FIT has one child of Kind::fit_image for each image,
  // and that has the data as its child; so has an Android image for its sections. A stream's first
  // child is what it unpacks to. The one child of Kind::prefixed is the zImage, and its `bytes`
  // take in that one's followers too.
  std::variant<std::monostate, StreamFacts, ZImageFacts, ImageFacts, ElfFacts, DeviceTreeFacts,
               ZbootFacts, PrefixFacts, uimage::Header, fit::Fit, fit::Image, android::BootImage,
               android::Section>
      facts;
  std::vector<Part> children;
  FileContent unpacked;  // of a stream: the bytes that its children view

  template <class Facts>
  const Facts* as() const {
    return std::get_if<Facts>(&facts);
  }
  // The first child with that role; null if there is none.
  const Part* child(Role wanted) const;
  bool is_follower() const { return role == Role::appended_dtb || role == Role::trailer; }
  ByteView with_followers() const;
};

// `input` must outlive the result. Throws only OverLimit: above all for containers nested more than
// kMaxNesting deep, or more than `limit` bytes unpacked in all.
Part open_nest(ByteView input, size_t limit = kMaxUnpackedSize);

// For an image with the rest of a dump after it. Only appended trees count as its followers, and
// what a container holds is named but not opened. A bare stream is unpacked, to find its end.
Part open_outline(ByteView input, size_t limit = kMaxUnpackedSize);

// All damage and failed checksums in the tree, outermost first.
std::vector<Diagnostic> faults_of(const Part& part);
// Throws the first of them.
void require_sound(const Part& part);

// The parts from `root` down to the kernel that it boots, which is an Image or an ELF file, or
// Kind::unknown for code that a container calls a kernel. Empty if there is none. In a FIT it is
// the kernel of the named configuration, or of the default one.
std::vector<const Part*> path_to_kernel(const Part& root, std::string_view configuration = {});

// The ramdisk or the device tree that boots with the kernel at the end of `path`, as it is stored.
// For Role::device_tree, an appended one comes first, as it does for the kernel. Null if none.
const Part* companion(const std::vector<const Part*>& path, Role role,
                      std::string_view configuration = {});

// What a part holds once it is out of its FIT image or its section, and unpacked.
const Part& innermost(const Part& part);

}  // namespace piggy::image
