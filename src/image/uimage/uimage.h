// U-Boot's legacy container: a 64-byte big-endian header, then the data.
//
// bootm copies or unpacks the data, without the header, to the load address and jumps to the entry.
// The compression field is only a label, which nothing checks until the board tries it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "abi/payload.h"
#include "base/bytes.h"
#include "base/error.h"
#include "base/file.h"
#include "image/checksum.h"

namespace piggy::image {
struct Part;
}

namespace piggy::image::uimage {

constexpr uint32_t kMagic = 0x27051956;
constexpr size_t kHeaderSize = 64;
constexpr size_t kMaxNameSize = 32;

// These name the values that piggy's code looks at. The tables below have the rest.
enum class Os : uint8_t { linux_kernel = 5, u_boot = 17, tee = 26 };
enum class Architecture : uint8_t { arm = 2, arm64 = 22 };
enum class Type : uint8_t {
  standalone = 1,
  kernel = 2,
  ramdisk = 3,
  multi = 4,
  firmware = 5,
  script = 6,
  filesystem = 7,
  flat_dt = 8,
  kernel_noload = 14,  // runs wherever the uImage is
  fdt_legacy = 42,     // mkimage's word for a uImage of type flat_dt; never stored
};
enum class Compression : uint8_t { none, gzip, bzip2, lzma, lzo, lz4, zstd };

struct Name {
  uint8_t number;
  std::string_view word;   // as an option takes it
  std::string_view title;  // as U-Boot prints it
};

std::span<const Name> names_of(Os);
std::span<const Name> names_of(Architecture);
std::span<const Name> names_of(Type);
std::span<const Name> names_of(Compression);

template <class Field>
Name name_of(Field value) {
  for (const Name& name : names_of(value)) {
    if (Field{name.number} == value) return name;
  }
  return {static_cast<uint8_t>(value), "unknown", "Unknown"};
}

// `word` is in lower case.
template <class Field>
std::optional<Field> named(std::string_view word) {
  for (const Name& name : names_of(Field{})) {
    if (name.word == word) return Field{name.number};
  }
  return std::nullopt;
}

// False for the types that stand for a boot ROM's format, which has a header of its own.
constexpr bool is_legacy(Type type) {
  return (type >= Type::standalone && type <= Type::flat_dt) || type == Type::kernel_noload;
}

// The data of these starts with the sizes of its parts, ended by a zero.
constexpr bool has_size_list(Type type) { return type == Type::multi || type == Type::script; }

struct Header {
  Os os = Os::linux_kernel;
  Architecture architecture = Architecture::arm;
  Type type = Type::kernel;
  Compression compression = Compression::none;
  uint64_t load = 0;
  uint64_t entry = 0;
  uint32_t time = 0;
  std::string name;
  uint32_t magic = kMagic;  // some vendors have their own

  friend bool operator==(const Header&, const Header&) = default;
};

// An OP-TEE image says where it starts, and is loaded with its header just below that. As in
// mkimage, this overrides the addresses given. Any other header comes back as it is.
Header with_payloads_addresses(Header header, ByteView payload);

// The header alone, for `data` as it will follow.
Bytes make_header(const Header& header, ByteView data);

// Only the types multi and script take more than one part.
Bytes make(const Header& header, const std::vector<ByteView>& parts);

struct Parsed {
  Header header;
  std::vector<ByteView> parts;
  size_t size = 0;                  // with the header; padding may follow
  std::vector<Checksum> checksums;  // of the header, and of the data
};

// Whether `input` starts with a header whose checksum is right, whatever its magic number.
bool has_sound_header(ByteView input);

// Verifies both checksums. Any magic number will do if the header's checksum is right.
Parsed parse(ByteView input);
// Records a checksum that fails, rather than throw.
Parsed parse_unverified(ByteView input);

// The uImage `old` with other parts, and every other byte of its header kept.
Bytes remake(ByteView old, Compression compression, const std::vector<ByteView>& parts);

// What a look inside a payload shows.
struct Payload {
  ByteView bytes;
  std::optional<Compression> compression;  // unset for xz and armz, which have no label
  std::optional<size_t> unpacked_size;
  bool is_arm64 = false;
  std::string release;               // of the kernel in it, if there is one
  FileContent unpacked;              // empty unless it is a stream, and has been unpacked
  std::optional<Diagnostic> damage;  // of the stream or the zImage

  std::string_view codec_name() const;
};

// Throws for a stream or a zImage that is cut or corrupt.
Payload examine(ByteView bytes);

// As much as the review of that type needs, with damage recorded rather than thrown. A zImage or a
// ramdisk is not unpacked.
Payload glance_at(ByteView bytes, Type type);

// For a payload that open_nest() has opened.
Payload payload_of(const Part& part);

// A FIT's image has a header's fields too, and U-Boot heeds its label for more types.
enum class Form { legacy, fit };

// Warns about what U-Boot would refuse or hang on, though the image is well formed. What fails on
// every U-Boot gets the severity `fatal`. A caller that makes that an error knows its U-Boot, and
// judges for itself the limits that differ from one release or configuration to the next.
void review(const Header& header, const Payload& payload, Diagnostics& diagnostics,
            Severity fatal = Severity::warning, Form form = Form::legacy);

// The same for the files after the first of a multi-file image. `first` is the payload of parts[0].
void review_further_parts(const Header& header, const Payload& first,
                          const std::vector<ByteView>& parts, Diagnostics& diagnostics,
                          Severity fatal = Severity::warning);

}  // namespace piggy::image::uimage
