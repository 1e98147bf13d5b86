#include "image/android/boot_image.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "base/limits.h"
#include "base/text.h"
#include "image/android/seals.h"

namespace piggy::image::android {
namespace {

constexpr std::string_view kBootMagic = "ANDROID!";
constexpr std::string_view kVendorMagic = "VNDRBOOT";
constexpr std::string_view kWhat = "the Android header";
constexpr uint32_t kNewestVersion = 4;
constexpr size_t kSha1Size = 20;

struct OldHeader {
  char magic[8];
  Le32 kernel_size, kernel_address, ramdisk_size, ramdisk_address, second_size, second_address;
  Le32 tags_address, page_size, version, os_version;
  char board[16], command_line[512];
  uint8_t id[32];
  char more_command_line[1024];
  Le32 dtbo_size;  // from version 1 on
  Le64 dtbo_offset;
  Le32 header_size;
  Le32 dtb_size;  // version 2
  Le64 dtb_address;
};

struct GenericHeader {
  char magic[8];
  Le32 kernel_size, ramdisk_size, os_version, header_size, reserved[4], version;
  char command_line[1536];
  Le32 signature_size;  // version 4
};

struct VendorHeader {
  char magic[8];
  Le32 version, page_size, kernel_address, ramdisk_address, ramdisk_size;
  char command_line[2048];
  Le32 tags_address;
  char board[16];
  Le32 header_size, dtb_size;
  Le64 dtb_address;
  Le32 table_size, entry_count, entry_size, bootconfig_size;  // version 4
};

struct RamdiskEntry {
  Le32 size, offset, type;
  char name[32];
};

// A section as the header lists it, even an empty one.
struct Listed {
  Slot slot;
  size_t size_field;  // its offset in the header
  std::optional<uint64_t> load = {};
};

struct Contents {
  BootImage image;     // without its sections
  size_t header_size;  // in whole pages
  std::vector<Listed> listed;
};

template <size_t kSize>
std::string text_of(const char (&field)[kSize]) {
  return {field, std::find(field, field + kSize, '\0')};
}

void read_os_version(uint32_t word, BootImage& image) {
  if (word >> 11 != 0)
    image.os_version = fmt::format("{}.{}.{}", word >> 25, word >> 18 & 127, word >> 11 & 127);
  if ((word & 0x7ff) != 0)
    image.patch_level = fmt::format("{}-{:02}", 2000 + (word >> 4 & 127), word & 15);
}

Contents read_old_header(const OldHeader& header) {
  const bool has_qcdt = header.version > kNewestVersion;
  BootImage image = {
      .version = has_qcdt ? 0 : header.version.value(),
      .page_size = header.page_size,
      .board = text_of(header.board),
      .command_line = text_of(header.command_line) + text_of(header.more_command_line),
      .tags_address = header.tags_address.value()};
  read_os_version(header.os_version, image);
  std::vector<Listed> listed = {
      {Slot::kernel, offsetof(OldHeader, kernel_size), header.kernel_address.value()},
      {Slot::ramdisk, offsetof(OldHeader, ramdisk_size), header.ramdisk_address.value()},
      {Slot::second, offsetof(OldHeader, second_size), header.second_address.value()}};
  if (has_qcdt) listed.push_back({Slot::qcdt, offsetof(OldHeader, version)});
  if (image.version >= 1) listed.push_back({Slot::recovery_dtbo, offsetof(OldHeader, dtbo_size)});
  if (image.version == 2)
    listed.push_back({Slot::dtb, offsetof(OldHeader, dtb_size), header.dtb_address.value()});
  return {image, image.page_size, listed};
}

Contents read_generic_header(const GenericHeader& header) {
  BootImage image = {.version = header.version,
                     .page_size = 4 * kKiB,
                     .command_line = text_of(header.command_line)};
  read_os_version(header.os_version, image);
  std::vector<Listed> listed = {{Slot::kernel, offsetof(GenericHeader, kernel_size)},
                                {Slot::ramdisk, offsetof(GenericHeader, ramdisk_size)}};
  if (image.version == 4)
    listed.push_back({Slot::boot_signature, offsetof(GenericHeader, signature_size)});
  return {image, image.page_size, listed};
}

Contents read_vendor_header(const VendorHeader& header) {
  const BootImage image = {.is_vendors = true,
                           .version = header.version,
                           .page_size = header.page_size,
                           .board = text_of(header.board),
                           .command_line = text_of(header.command_line),
                           .tags_address = header.tags_address.value()};
  std::vector<Listed> listed = {
      {Slot::ramdisk, offsetof(VendorHeader, ramdisk_size), header.ramdisk_address.value()},
      {Slot::dtb, offsetof(VendorHeader, dtb_size), header.dtb_address.value()}};
  if (image.version == 4) {
    listed.push_back({Slot::ramdisk_table, offsetof(VendorHeader, table_size)});
    listed.push_back({Slot::bootconfig, offsetof(VendorHeader, bootconfig_size)});
  }
  return {image, align_up(sizeof header, image.page_size), listed};
}

Contents read_header(ByteView input) {
  constexpr uint32_t kSmallestQcdt = 256;
  const bool is_vendors = input.has_at(0, kVendorMagic);
  const uint32_t version = input.read<Le32>(
      is_vendors ? offsetof(VendorHeader, version) : offsetof(OldHeader, version), kWhat);
  if (is_vendors ? version < 3 || version > kNewestVersion
                 : version > kNewestVersion && version < kSmallestQcdt) {
    throw Error(
        fmt::format("the Android header at offset {:#x} has version {}", input.origin(), version),
        "piggy reads versions 0 to 4 of boot.img, and 3 and 4 of vendor_boot.img");
  }
  Contents contents = is_vendors ? read_vendor_header(input.read<VendorHeader>(0, kWhat))
                      : version == 3 || version == 4
                          ? read_generic_header(input.read<GenericHeader>(0, kWhat))
                          : read_old_header(input.read<OldHeader>(0, kWhat));
  const uint32_t page_size = contents.image.page_size;
  if (!std::has_single_bit(page_size) || page_size < 2 * kKiB || page_size > kMiB) {
    throw Error(fmt::format("the Android header at offset {:#x} gives a page size of {}",
                            input.origin(), with_commas(page_size)),
                "the file is damaged; copy or build it again");
  }
  return contents;
}

// The table cuts the one section into ramdisks, of which the loader takes those that it needs.
std::vector<Section> ramdisks_in(const Section& all, ByteView table, const VendorHeader& header) {
  if (header.entry_count > kMaxParts) {
    throw OverLimit(fmt::format("the vendor_boot image has more than the limit of {} ramdisks",
                                with_commas(kMaxParts)));
  }
  std::vector<Section> ramdisks;
  uint64_t end = 0;
  for (uint64_t index = 0; index < header.entry_count; ++index) {
    const auto entry = table.read<RamdiskEntry>(index * header.entry_size, "the table of ramdisks");
    if (entry.offset != end || header.entry_size < sizeof entry) break;
    ramdisks.push_back({Slot::ramdisk, all.bytes.slice(end, entry.size, "a ramdisk"),
                        index == 0 ? all.load : std::nullopt, text_of(entry.name)});
    end += entry.size;
  }
  if (ramdisks.size() == header.entry_count && end == all.bytes.size()) return ramdisks;
  throw Error(fmt::format("the table at offset {:#x} does not list the ramdisks end to end",
                          table.origin()),
              "the file is damaged; copy or build it again");
}

ByteView stored_id(ByteView input) {
  return input.slice(offsetof(OldHeader, id), sizeof OldHeader::id);
}

bool has_id(ByteView input, const BootImage& image) {
  return !image.is_vendors && image.version < 3 &&
         stored_id(input).text().find_first_not_of('\0') != std::string_view::npos;
}

struct Formula {
  const char* algorithm;
  bool counts_absent_qcdt;  // as LineageOS's mkbootimg does
};

// A digest of each listed section and its size, padded to the field.
Bytes id_of(ByteView file, Formula formula) {
  constexpr uint32_t kNoSize = 0;
  const Contents contents = read_header(file);
  std::vector<ByteView> pieces;
  uint64_t offset = contents.header_size;
  for (const Listed& each : contents.listed) {
    const uint32_t size = file.read<Le32>(each.size_field);
    if (size != 0) pieces.push_back(file.slice(offset, size));
    pieces.push_back(file.slice(each.size_field, sizeof size));
    if (each.slot == Slot::second && formula.counts_absent_qcdt)
      pieces.push_back(bytes_of(kNoSize));
    offset += align_up(size, contents.image.page_size);
  }
  Bytes id = digest_of(formula.algorithm, pieces);
  id.resize(sizeof OldHeader::id);
  return id;
}

const char* algorithm_of_id(ByteView input) {
  return stored_id(input).text().find_last_not_of('\0') < kSha1Size ? "sha1" : "sha256";
}

std::optional<Formula> formula_of_id(ByteView input) {
  for (const bool counts_absent_qcdt : {false, true}) {
    const Formula formula = {algorithm_of_id(input), counts_absent_qcdt};
    if (stored_id(input) == id_of(input, formula)) return formula;
  }
  return std::nullopt;
}

void renew_id(ByteView input, const BootImage& image, Bytes& out, Diagnostics& diagnostics) {
  if (!has_id(input, image)) return;
  if (const std::optional<Formula> formula = formula_of_id(input))
    return overwrite(out, offsetof(OldHeader, id), id_of(out, *formula));
  diagnostics.warn("the Android header's id is not the usual digest, so it stays as it was",
                   "if the loader checks it, make the image again with the vendor's mkbootimg");
}

// The table with the sizes and offsets of the new ramdisks.
Bytes renewed_table(Bytes table, const VendorHeader& header, const std::vector<Bytes>& ramdisks) {
  uint64_t offset = 0;
  for (size_t index = 0; index < header.entry_count; ++index) {
    const Le32 fields[] = {Le32(ramdisks[index].size()), Le32(offset)};
    overwrite(table, index * header.entry_size, bytes_of(fields));
    offset += ramdisks[index].size();
  }
  return table;
}

}  // namespace

std::string_view name_of(Slot slot) {
  switch (slot) {
    case Slot::kernel: return "kernel";
    case Slot::ramdisk: return "ramdisk";
    case Slot::second: return "second";
    case Slot::recovery_dtbo: return "recovery_dtbo";
    case Slot::dtb: return "dtb";
    case Slot::qcdt: return "qcdt";
    case Slot::ramdisk_table: return "ramdisk_table";
    case Slot::bootconfig: return "bootconfig";
    case Slot::boot_signature: return "boot_signature";
    case Slot::marker: return "marker";
    case Slot::avb1_signature: return "avb1_signature";
    case Slot::extra: return "extra";
    case Slot::vbmeta: return "vbmeta";
    case Slot::avb_footer: break;
  }
  return "avb_footer";
}

const Section* BootImage::section(Slot slot) const {
  const auto found = std::ranges::find(sections, slot, &Section::slot);
  return found != sections.end() ? &*found : nullptr;
}

bool has_magic(ByteView input) {
  return input.has_at(0, kBootMagic) || input.has_at(0, kVendorMagic);
}

bool has_sound_header(ByteView input) {
  try {
    if (!has_magic(input)) return false;
    const BootImage image = read_header(input).image;
    // A generic header has no page size that could be wrong.
    return image.is_vendors || image.version < 3 ||
           input.read<GenericHeader>(0).header_size - offsetof(GenericHeader, signature_size) < 64;
  } catch (const Error&) {
    return false;
  }
}

BootImage parse(ByteView input) {
  auto [image, offset, listed] = read_header(input);
  for (const Listed& each : listed) {
    const uint32_t size = input.read<Le32>(each.size_field);
    // mkbootimg gives a ramdisk that is not there the address 0.
    if (size == 0 && (each.slot != Slot::ramdisk || each.load == 0U)) continue;
    const ByteView bytes = input.slice(size != 0 ? offset : std::min(offset, input.size()), size,
                                       fmt::format("the Android image's {}", name_of(each.slot)));
    image.sections.push_back({each.slot, bytes, each.load});
    offset += align_up(size, image.page_size);
  }
  const Section* table = image.section(Slot::ramdisk_table);
  if (table != nullptr && image.sections[0].slot == Slot::ramdisk) {
    const std::vector<Section> ramdisks =
        ramdisks_in(image.sections[0], table->bytes, input.read<VendorHeader>(0));
    image.sections.erase(image.sections.begin());
    image.sections.insert(image.sections.begin(), ramdisks.begin(), ramdisks.end());
  }
  // Some tools do not fill the last page.
  image.size = std::min(offset, input.size());
  add_seals(input, image);
  return image;
}

std::optional<Checksum> verify_id(ByteView input, const BootImage& image) {
  if (!has_id(input, image)) return std::nullopt;
  const std::string algorithm = algorithm_of_id(input);
  const ByteView id = stored_id(input);
  return Checksum{"id", algorithm, hex_of(algorithm == "sha1" ? id.slice(0, kSha1Size) : id),
                  formula_of_id(input) ? Checksum::Verdict::good : Checksum::Verdict::unchecked};
}

Bytes remake(ByteView input, const BootImage& image, const std::vector<Bytes>& contents,
             Diagnostics& diagnostics) {
  const Contents header = read_header(input);
  Bytes out = input.slice(0, std::min(header.header_size, input.size())).copy();
  out.resize(header.header_size);
  for (const Listed& each : header.listed) {
    const size_t start = out.size();
    for (size_t index = 0; index < contents.size(); ++index) {
      if (image.sections[index].slot != each.slot || each.slot == Slot::boot_signature) continue;
      // The ramdisks are the first sections.
      const bool lists_them = each.slot == Slot::ramdisk_table && image.section(Slot::ramdisk);
      append(out, lists_them ? renewed_table(contents[index], input.read<VendorHeader>(0), contents)
                             : contents[index]);
    }
    const uint64_t size = out.size() - start;
    if (size > UINT32_MAX) throw OverLimit("a section of an Android image must be under 4 GiB");
    overwrite(out, each.size_field, bytes_of(Le32(size)));
    if (each.slot == Slot::recovery_dtbo && size != 0)
      overwrite(out, offsetof(OldHeader, dtbo_offset), bytes_of(Le64(start)));
    pad_to_multiple(out, image.page_size);
  }
  renew_id(input, image, out, diagnostics);
  return with_seals(std::move(out), input, image, diagnostics);
}

}  // namespace piggy::image::android
