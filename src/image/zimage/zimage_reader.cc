#include "image/zimage/zimage_reader.h"

#include <fmt/core.h>

#include "abi/checksum.h"
#include "base/error.h"
#include "compress/codecs.h"
#include "image/kernel/pe.h"

namespace piggy::image {
namespace {

constexpr std::string_view kCopyAgain = "the file is damaged; copy or build it again";

struct Header {
  Le32 code[9];
  Le32 magic, start, end;
};

void read_size_tag(ByteView tag, ZImageFacts& facts) {
  const auto word = [&](size_t index) -> std::optional<uint32_t> {
    if (!tag.holds(4 * index, 4)) return std::nullopt;
    return tag.read<Le32>(4 * index);
  };
  facts.size_word_offset = word(2);
  facts.bss_size = word(3);
  facts.text_offset = word(4);
  facts.heap_size = word(5);
}

bool is_well_formed(const abi::Descriptor& descriptor) {
  using abi::Cpu;
  const auto fits = [&](const abi::Part& part) {
    return part.offset + align_up(part.size, abi::kChecksumBlock) <= descriptor.file_size;
  };
  return compress::is_known(descriptor.codec) && descriptor.filter <= abi::Filter::arm64 &&
         descriptor.code <= abi::Filter::arm64 && descriptor.uart <= abi::Uart::described &&
         descriptor.uart_shift <= 4 &&
         (descriptor.cpu == Cpu::arm64 ||
          (descriptor.cpu >= Cpu::armv5 && descriptor.cpu <= Cpu::armv7)) &&
         fits(descriptor.payload) && fits(descriptor.initrd) &&
         descriptor.hook_offset <= descriptor.stub_size &&
         descriptor.stub_size <= descriptor.file_size;
}

void read_descriptor(ByteView tag, ZImageFacts& facts) {
  const uint32_t version = tag.read<Le32>(8, "piggy's tag");
  if (version > abi::kDescriptorVersion) {
    throw Error(fmt::format("this zImage has version {} of piggy's format, and this piggy reads up "
                            "to version {}",
                            version, abi::kDescriptorVersion),
                "use a newer piggy");
  }
  tag.slice(0, abi::kShortestDescriptor, "piggy's tag");
  Bytes fields = tag.copy();
  fields.resize(sizeof(abi::Descriptor));
  const auto descriptor = ByteView(fields).read<abi::Descriptor>(0);
  if (version == 0 || !is_well_formed(descriptor)) {
    throw Error(fmt::format("piggy's tag at offset {:#x} has impossible values", tag.origin()),
                std::string(kCopyAgain));
  }
  facts.descriptor = descriptor;
  facts.size = descriptor.file_size;
  facts.reads_appended_dtb = (descriptor.options & abi::kAppendedDtb) != 0;
  facts.folds_atags = facts.reads_appended_dtb && descriptor.cpu != abi::Cpu::arm64 &&
                      (descriptor.options & abi::kIgnoreAtags) == 0;
  facts.finds_own_address = descriptor.kernel_address == 0;
  if (descriptor.kernel_address != 0) facts.kernel_address = descriptor.kernel_address;
}

// A tag is its length in words, its name, and its data. A zero ends the table.
void read_table(ByteView input, uint64_t offset, ZImageFacts& facts) {
  constexpr std::string_view kWhat = "the zImage's table";
  while (uint64_t words = input.read<Le32>(offset, kWhat)) {
    // For some years Linux gave this tag's four words as two.
    if (words == 2 && input.has_at(offset + 4, "KLSZ")) words = 4;
    const ByteView tag = input.slice(offset, 4 * words, kWhat);
    if (tag.has_at(4, "KLSZ")) read_size_tag(tag, facts);
    if (tag.has_at(4, "PIGY")) read_descriptor(tag, facts);
    offset += tag.size();
  }
}

void read_arm32_header(ByteView input, ZImageFacts& facts) {
  const auto header = input.read<Header>(0, "the zImage's header");
  // Old big-endian kernels have the header in their own order. Newer ones have a word that tells.
  const bool is_swapped = header.magic != 0x016f2818;
  const auto ordered = [&](uint32_t word) { return is_swapped ? swap_bytes(word) : word; };
  facts.is_big_endian = is_swapped || input.has_at(0x30, "\x04\x03\x02\x01");
  facts.start = ordered(header.start);
  facts.size = ordered(header.end) - facts.start;
  if (facts.size < sizeof header) {
    throw Error(fmt::format("the zImage's header at offset {:#x} gives a size of {} bytes",
                            input.origin(), facts.size),
                std::string(kCopyAgain));
  }
  const ByteView zimage = input.slice(0, facts.size, "the zImage");
  if (zimage.has_at(0x34, "EEEE")) read_table(zimage, zimage.read<Le32>(0x38), facts);
}

}  // namespace

ZImageFacts read_zimage(ByteView input) {
  ZImageFacts facts;
  if (input.has_at(0x38, "ARM\x64")) {
    read_table(input, PIGGY_TABLE_OFFSET, facts);
  } else {
    read_arm32_header(input, facts);
  }
  const ByteView zimage = input.slice(0, facts.size, "the zImage");
  facts.has_efi_entry = read_pe_layout(zimage).has_value();
  if (!facts.descriptor) read_stock_stub(zimage, facts);
  return facts;
}

}  // namespace piggy::image
