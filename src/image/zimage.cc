#include "image/zimage.h"

#include <fmt/core.h>

#include <algorithm>

#include "abi/checksum.h"
#include "abi/zimage.h"
#include "base/text.h"
#include "elf/reader.h"
#include "image/stubs.h"
#include "stub/placement.h"

namespace piggy::image {
namespace {

using abi::Codec;
using abi::Filter;

static_assert(std::endian::native == std::endian::little, "the descriptor is written as it is");

constexpr uint32_t kEndField = 0x2c;

// The tag that kexec and U-Boot read.
struct SizeTag {
  Le32 words = 6;
  Le32 tag = 0x5a534c4b;  // "KLSZ"
  Le32 size_word_offset, bss_size, text_offset, heap_size;
};
static_assert(PIGGY_TABLE_OFFSET + sizeof(SizeTag) == PIGGY_DESCRIPTOR_OFFSET);

Filter choose_filter(const Kernel& kernel, const ZImageOptions& options) {
  const bool by_default = options.codec == Codec::xz || options.codec == Codec::zstd;
  return options.filter.value_or(by_default) ? kernel.code : Filter::none;
}

// Starts the file with the stub's code, and notes what its decoder needs.
Bytes start_with_stub(abi::Descriptor& descriptor) {
  const elf::File stub = elf::read_elf(stub_for(descriptor.cpu, descriptor.codec));
  const ByteView code = stub.section(".text")->content;
  descriptor.decoder_workspace =
      code.read<Le32>(elf::value_of(elf::read_symbols(stub), "piggy_decoder_workspace").value());
  return code.copy();
}

// Appends a part, of which the stub uses the first `size` bytes, in whole checksum blocks.
abi::Part append_part(Bytes& file, ByteView content, size_t size) {
  const size_t offset = file.size();
  append(file, content);
  pad_to_multiple(file, abi::kChecksumBlock);
  return {static_cast<uint32_t>(offset), static_cast<uint32_t>(size),
          abi::checksum(file.data() + offset, align_up(size, abi::kChecksumBlock))};
}

void write_header(Bytes& file, const abi::Descriptor& descriptor) {
  const uint32_t stream_end = descriptor.payload.offset + descriptor.payload.size;
  const SizeTag sizes = {
      .size_word_offset = descriptor.codec == Codec::gzip ? stream_end - 4 : stream_end,
      .bss_size = descriptor.claimed_size,
      .text_offset = descriptor.text_offset,
      .heap_size = static_cast<uint32_t>(stub::room_needed(descriptor) - descriptor.file_size)};
  overwrite(file, kEndField, bytes_of(Le32(descriptor.file_size)));
  overwrite(file, PIGGY_TABLE_OFFSET, bytes_of(sizes));
  overwrite(file, PIGGY_DESCRIPTOR_OFFSET, bytes_of(descriptor));
}

}  // namespace

ZImage make_zimage(const Kernel& kernel, const ZImageOptions& options, Diagnostics& diagnostics) {
  if (kernel.had_efi_entry) {
    diagnostics.warn(
        "this kernel can be started by UEFI, but the new zImage cannot",
        "bootz, bootm, booti and kexec start it; for UEFI keep the kernel's own image");
  }
  abi::Descriptor descriptor = {.words = sizeof(abi::Descriptor) / 4,
                                .tag = abi::kDescriptorTag,
                                .version = abi::kDescriptorVersion,
                                .codec = options.codec,
                                .filter = choose_filter(kernel, options),
                                .cpu = kernel.cpu,
                                .code = kernel.code,
                                .options = options.check ? abi::kCheckPayload : 0U,
                                .image_size = static_cast<uint32_t>(kernel.image.size()),
                                .bss_size = kernel.bss_size,
                                .text_offset = kernel.text_offset};
  Bytes file = start_with_stub(descriptor);
  pad_to_multiple(file, abi::kChecksumBlock);
  descriptor.stub_size = file.size();

  Bytes payload = compress::compress(kernel.image, {.codec = options.codec,
                                                    .dialect = compress::Dialect::stub,
                                                    .filter = descriptor.filter,
                                                    .content = kernel.code,
                                                    .best = options.best,
                                                    .threads = options.threads,
                                                    .progress = options.progress});
  const size_t stream_size = payload.size();
  compress::append_size_word(payload, options.codec, kernel.image.size());
  descriptor.payload = append_part(file, payload, stream_size);

  descriptor.file_size = file.size();
  descriptor.claimed_size = std::max<uint64_t>(kernel.bss_size, stub::room_needed(descriptor));
  write_header(file, descriptor);
  return {std::move(file), descriptor.stub_size, payload.size(), descriptor.filter};
}

Bytes stub_elf(const ZImage& zimage) {
  const ByteView file = zimage.bytes;
  const auto descriptor = file.read<abi::Descriptor>(PIGGY_DESCRIPTOR_OFFSET);
  const ByteView stub = stub_for(descriptor.cpu, descriptor.codec);
  const elf::Section code = *elf::read_elf(stub).section(".text");
  // With this zImage's header, so that a debugger's comparison with memory finds no difference.
  Bytes result = stub.copy();
  overwrite(result, code.offset, file.slice(0, code.size));
  return result;
}

}  // namespace piggy::image
