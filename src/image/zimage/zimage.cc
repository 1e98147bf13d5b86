#include "image/zimage/zimage.h"

#include <fmt/core.h>

#include <algorithm>

#include "abi/checksum.h"
#include "abi/zimage.h"
#include "base/limits.h"
#include "base/pages.h"
#include "base/text.h"
#include "compress/device_run.h"
#include "elf/reader.h"
#include "image/fdt/device_tree.h"
#include "image/zimage/efi_entry.h"
#include "image/zimage/stubs.h"
#include "stub/plan/placement.h"

namespace piggy::image {
namespace {

using abi::Codec;
using abi::Filter;

static_assert(std::endian::native == std::endian::little, "the descriptor is written as it is");

constexpr uint32_t kEndField = 0x2c;
constexpr uint32_t kArm64TextOffsetField = 0x08;
constexpr uint32_t kArm64SizeField = 0x10;
constexpr uint32_t kArm64FlagsField = 0x18;
constexpr size_t kMaxHookSize = 64 * kKiB;
// booti moves only what the header claims, so that must hold a tree that is appended later.
constexpr size_t kRoomForLaterTree = 512 * kKiB;

// The tag that kexec and U-Boot read.
struct SizeTag {
  Le32 words = 6;
  Le32 tag = 0x5a534c4b;  // "KLSZ"
  Le32 size_word_offset, bss_size, text_offset, heap_size;
};
static_assert(PIGGY_TABLE_OFFSET + sizeof(SizeTag) == PIGGY_DESCRIPTOR_OFFSET);

Filter choose_filter(const Kernel& kernel, const ZImageOptions& options) {
  if (options.codec == Codec::armz) return Filter::none;
  const bool by_default = compress::facts_of(options.codec).is_filtered_by_default;
  return options.filter.value_or(by_default) ? kernel.code : Filter::none;
}

void check_kernel_address(uint32_t address, const Kernel& kernel, Diagnostics& diagnostics) {
  if (kernel.cpu == Cpu::arm64) {
    throw UsageError("an arm64 kernel runs where it is loaded, so it takes no --zreladdr",
                     "leave it out");
  }
  const uint32_t ram = address - kernel.text_offset;
  const std::string help = fmt::format("it is the start of RAM plus the text offset, such as {:#x}",
                                       (address & ~(128 * kMiB - 1)) + kernel.text_offset);
  if (address < kernel.text_offset || ram % kMiB != 0) {
    throw Error(fmt::format("a kernel with the text offset {:#x} cannot run at {:#x}",
                            kernel.text_offset, address),
                help);
  }
  if (address + kernel.image.size() + kernel.bss_size > UINT32_MAX) {
    throw Error(fmt::format("at {:#x} the kernel would end past 4 GiB", address));
  }
  if (ram % (2 * kMiB) != 0) {
    diagnostics.warn(fmt::format("--zreladdr puts the start of RAM at {:#x}; only a kernel that "
                                 "was built for that address runs off a 2 MiB boundary",
                                 ram),
                     help);
  }
}

void check_options(const StubOptions& options, const Kernel& kernel, Diagnostics& diagnostics) {
  if (options.kernel_address) check_kernel_address(*options.kernel_address, kernel, diagnostics);
  if (kernel.cpu != Cpu::arm64 && options.report.address > UINT32_MAX) {
    throw UsageError(
        fmt::format("a 32-bit stub cannot reach a serial port at {:#x}", options.report.address));
  }
  if (options.timer.address != 0 && options.report.kind == abi::Uart::none) {
    throw UsageError("--timer serves the time that the stub reports", "add --report");
  }
  if (options.hook_knows_failure && options.hook.empty()) {
    throw UsageError("--hook-failures needs a hook to tell", "add --hook");
  }
  if (options.hook.size() > kMaxHookSize) {
    throw Error(fmt::format("the hook has {}, over the limit of {}",
                            human_size(options.hook.size()), human_size(kMaxHookSize)));
  }
  if (options.initrd.size() > kMaxUnpackedSize) {
    throw Error(fmt::format("the initrd is over the limit of {}", human_size(kMaxUnpackedSize)));
  }
}

abi::Descriptor start_descriptor(const Kernel& kernel, const ZImageOptions& options) {
  const StubOptions& stub = options.stub;
  return {.words = sizeof(abi::Descriptor) / 4,
          .tag = abi::kDescriptorTag,
          .version = abi::kDescriptorVersion,
          .codec = options.codec,
          .filter = choose_filter(kernel, options),
          .cpu = kernel.cpu,
          .code = kernel.code,
          .options = (options.check ? abi::kCheckPayload : 0U) |
                     (stub.appended_dtb || !stub.dtb.empty() ? abi::kAppendedDtb : 0U) |
                     (stub.atags == Atags::extend ? abi::kExtendCommandLine : 0U) |
                     (stub.atags == Atags::ignore ? abi::kIgnoreAtags : 0U) |
                     (stub.hook_knows_failure ? abi::kHookFailures : 0U),
          .image_size = static_cast<uint32_t>(kernel.image.size()),
          .bss_size = kernel.bss_size,
          .text_offset = kernel.text_offset,
          .kernel_address = stub.kernel_address.value_or(0),
          .uart = stub.report.kind,
          .uart_shift = stub.report.shift,
          .uart_address_low = static_cast<uint32_t>(stub.report.address),
          .uart_address_high = static_cast<uint32_t>(stub.report.address >> 32),
          .uart_registers = registers_of(stub.report),
          .timer_address = stub.timer.address,
          .timer_frequency = stub.timer.frequency};
}

// Starts the file with the stub's code, and notes what its decoder needs.
Bytes start_with_stub(const elf::File& stub, abi::Descriptor& descriptor) {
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

// Loaders' default addresses leave room for what the kernel's own header claims, and little more.
void tell_of_arm64_claim(const abi::Descriptor& descriptor, Diagnostics& diagnostics) {
  if (const uint32_t excess = descriptor.claimed_size - descriptor.bss_size; excess != 0) {
    const uint64_t claim = uint64_t{descriptor.image_size} + descriptor.claimed_size;
    const bool is_much = excess > kMiB;
    diagnostics.add(
        {is_much ? Severity::warning : Severity::note,
         fmt::format("this image asks the loader for {} of RAM, {} more than the kernel's own",
                     human_size(claim), human_size(excess)),
         {},
         fmt::format(
             "{}keep the DTB and any initrd at least {:#x} bytes past its start",
             is_much && descriptor.initrd.size != 0 ? "load the initrd on its own, or " : "",
             claim)});
  }
  if (descriptor.initrd.size != 0) {
    diagnostics.note(fmt::format("the initrd takes {} of free RAM past what the header claims",
                                 human_size(descriptor.initrd.size)));
  }
}

void write_header(Bytes& file, const abi::Descriptor& descriptor, ByteView image) {
  const uint32_t stream_end = descriptor.payload.offset + descriptor.payload.size;
  const SizeTag sizes = {
      .size_word_offset = descriptor.codec == Codec::gzip ? stream_end - 4 : stream_end,
      .bss_size = descriptor.claimed_size,
      .text_offset = descriptor.text_offset,
      .heap_size = static_cast<uint32_t>(stub::heap_needed(descriptor))};
  if (descriptor.cpu == Cpu::arm64) {
    const uint64_t all_memory = uint64_t{descriptor.image_size} + descriptor.claimed_size;
    overwrite(file, kArm64TextOffsetField, bytes_of(Le64(descriptor.text_offset)));
    overwrite(file, kArm64SizeField, bytes_of(Le64(all_memory)));
    overwrite(file, kArm64FlagsField, image.slice(kArm64FlagsField, sizeof(Le64)));
  } else {
    overwrite(file, kEndField, bytes_of(Le32(descriptor.file_size)));
  }
  overwrite(file, PIGGY_TABLE_OFFSET, bytes_of(sizes));
  overwrite(file, PIGGY_DESCRIPTOR_OFFSET, bytes_of(descriptor));
}

}  // namespace

ZImage make_zimage(const Kernel& kernel, const ZImageOptions& options, Diagnostics& diagnostics) {
  const bool has_efi_entry = wants_efi_entry(kernel, options.efi, diagnostics);
  const StubOptions& stub = options.stub;
  check_options(stub, kernel, diagnostics);
  const Bytes tree = stub.dtb.empty() ? Bytes{} : checked_tree(stub.dtb);

  abi::Descriptor descriptor = start_descriptor(kernel, options);
  const elf::File program = elf::read_elf(
      stub_for(kernel.cpu, options.codec, has_efi_entry ? StubKind::efi : StubKind::plain));
  Bytes file = start_with_stub(program, descriptor);
  pad_to_multiple(file, abi::kChecksumBlock);
  if (!stub.hook.empty()) {
    descriptor.hook_offset = append_part(file, stub.hook, stub.hook.size()).offset;
  }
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
  file = large_buffer(file, payload.size() + stub.initrd.size() + tree.size() + kKiB);
  descriptor.payload = append_part(file, payload, stream_size);
  if (!stub.initrd.empty()) descriptor.initrd = append_part(file, stub.initrd, stub.initrd.size());

  if (has_efi_entry) pad_to_multiple(file, kEfiFileAlignment);
  descriptor.file_size = file.size();
  size_t appended_size = 0;
  if (kernel.cpu == Cpu::arm64) {
    descriptor.payload_lead =
        compress::lead_of({payload.data(), stream_size}, options.codec, kernel.image.size());
    appended_size = tree.empty() && stub.appended_dtb ? kRoomForLaterTree : tree.size();
  }
  descriptor.claimed_size =
      std::max<uint64_t>(kernel.bss_size, stub::room_needed(descriptor, appended_size));
  if (kernel.cpu == Cpu::arm64) tell_of_arm64_claim(descriptor, diagnostics);
  write_header(file, descriptor, kernel.image);
  if (has_efi_entry) write_efi_headers(file, program, kernel);
  append(file, tree);
  return {std::move(file), descriptor.stub_size, payload.size(), descriptor.filter, has_efi_entry};
}

Atags atags_of(const abi::Descriptor& descriptor) {
  if ((descriptor.options & abi::kIgnoreAtags) != 0) return Atags::ignore;
  return (descriptor.options & abi::kExtendCommandLine) != 0 ? Atags::extend : Atags::replace;
}

std::string_view name_of(Atags atags) {
  return atags == Atags::ignore ? "ignore" : atags == Atags::extend ? "extend" : "replace";
}

Bytes stub_elf(const ZImage& zimage) {
  const ByteView file = zimage.bytes;
  const auto descriptor = file.read<abi::Descriptor>(PIGGY_DESCRIPTOR_OFFSET);
  const ByteView stub = stub_for(descriptor.cpu, descriptor.codec,
                                 zimage.has_efi_entry ? StubKind::efi : StubKind::plain);
  const elf::Section code = *elf::read_elf(stub).section(".text");
  // With this zImage's header, so that a debugger's comparison with memory finds no difference.
  Bytes result = stub.copy();
  overwrite(result, code.offset, file.slice(0, code.size));
  return result;
}

}  // namespace piggy::image
