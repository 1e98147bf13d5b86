#include "image/kernel/kernel.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "base/limits.h"
#include "base/pages.h"
#include "base/text.h"
#include "elf/attributes.h"
#include "elf/reader.h"
#include "image/flat/flat.h"
#include "image/kernel/pe.h"
#include "image/nest/identify.h"

namespace piggy::image {
namespace {

using namespace std::string_view_literals;

constexpr uint32_t kReadCpuId = 0xee109f10;
constexpr std::string_view kUseOwnStub =
    "use the kernel's own zImage; piggy flat and piggy uimage still serve this kernel";

[[noreturn]] void fail_unsupported(std::string_view kind) {
  throw Error(fmt::format("piggy's stub cannot start {}", kind), std::string(kUseOwnStub));
}

// Where `instruction` is among the first few, which are those of the kernel's entry code.
std::optional<size_t> find_at_entry(ByteView image, uint32_t instruction) {
  for (size_t offset = 0; offset < 256 && image.holds(offset, 8); offset += 4) {
    if (image.read<Le32>(offset) == instruction) return offset;
  }
  return std::nullopt;
}

// A Thumb-2 kernel is entered in ARM state, and leaves it at once.
bool is_thumb(ByteView image) {
  constexpr uint32_t kBxR9 = 0xe12fff19;
  return find_at_entry(image, kBxR9) == 4;
}

// Attributes name the newest core that any part uses. That is also the oldest that will do, except
// for Linux, which chooses among its processors when it starts.
std::optional<unsigned> attributed_architecture(const elf::File& file) {
  const elf::Attributes attributes = elf::read_attributes(file);
  if (attributes.number(elf::Tag::cpu_arch_profile).value_or('A') == 'M') {
    fail_unsupported("code for Cortex-M, which has no MMU");
  }
  const auto arch = attributes.number(elf::Tag::cpu_arch);
  if (!arch || file.section(".init.proc.info") != nullptr) return std::nullopt;
  return *arch >= elf::kArchV7 ? 7 : *arch >= elf::kArchV6 ? 6 : *arch >= elf::kArchV5T ? 5 : 4;
}

void check_elf_header(const elf::File& file) {
  if (file.machine != elf::Machine::arm && file.machine != elf::Machine::aarch64) {
    throw Error(fmt::format("this ELF file is for machine {}, not for ARM (40) or arm64 (183)",
                            static_cast<unsigned>(file.machine)),
                "give the vmlinux of a kernel built with ARCH=arm or ARCH=arm64");
  }
  if (file.type == elf::FileType::relocatable) {
    throw Error("this is an object file or a module, not a kernel",
                "give the vmlinux at the top of the kernel's build folder");
  }
  if (file.section(".interp") != nullptr) {
    throw Error("this is a program for user space, not a kernel",
                "give the vmlinux at the top of the kernel's build folder");
  }
  if (file.order == std::endian::big) fail_unsupported("a big-endian kernel");
}

// The end of the memory that the kernel takes. Sections that run elsewhere, such as the exception
// vectors, take only their stored bytes, which are in the Image.
uint64_t end_of_sections(const elf::File& file) {
  uint64_t end = 0;
  for (const elf::Section& section : file.sections) {
    if (section.is_allocated() && section.type == elf::SectionType::nobits) {
      end = std::max(end, section.address + section.size);
    }
  }
  return end;
}

FoundKernel read_vmlinux(ByteView input, const KernelOptions& options, Diagnostics& diagnostics) {
  const elf::File file = elf::read_elf(input);
  check_elf_header(file);
  const std::vector<elf::Symbol> symbols = elf::read_symbols(file);
  if (elf::value_of(symbols, "_xiprom") || elf::value_of(symbols, "_exiprom")) {
    throw Error("this kernel executes in place, so it cannot be compressed",
                "piggy flat makes its xipImage");
  }
  if (elf::value_of(symbols, "__after_proc_init")) fail_unsupported("a kernel for no MMU");
  FoundKernel facts{.architecture = attributed_architecture(file)};
  const Flat flat = flatten(file, {}, diagnostics);
  facts.image = assemble(flat.pieces);

  if (identify(facts.image) == Kind::zimage) {
    throw Error("this is the ELF of a zImage's decompressor, not of the kernel",
                "give the vmlinux at the top of the kernel's build folder");
  }
  if (file.machine == elf::Machine::aarch64) {
    if (identify(facts.image) == Kind::arm64_image) return facts;
    throw Error("this is no arm64 kernel: it does not start with an Image header",
                "give the vmlinux at the top of the kernel's build folder");
  }
  const auto text = elf::value_of(symbols, "_text");
  if (!text && !options.text_offset && kernel_release(facts.image).empty()) {
    throw Error("this is no kernel: it has no _text symbol and no \"Linux version\" banner",
                "give a vmlinux, or say with --text-offset how far into RAM this program runs");
  }

  uint64_t start = flat.load_address;
  for (const elf::Section& section : stored_sections(file, {})) {
    if (section.load_address == flat.load_address) start = section.address;
  }
  if (text && *text != start) {
    throw Error(fmt::format("the Image would start at {:#x}, but _text is at {:#x}", start, *text),
                "move or discard the sections before _text in the linker script");
  }
  const uint64_t end = elf::value_of(symbols, "_end").value_or(end_of_sections(file));
  const uint64_t image_end = start + facts.image.size();
  facts.text_offset = start & 0x0fffffff;
  facts.bss_size = end > image_end ? end - image_end : 0;
  return facts;
}

FoundKernel read_raw_image(ByteView input, const KernelOptions& options, Diagnostics& diagnostics) {
  const Kind kind = identify(input);
  if (kind == Kind::arm64_image) return {large_buffer(input)};
  if (kind != Kind::unknown) {
    throw Error(fmt::format("this is {}, not a kernel", describe(input)),
                "give a vmlinux, an Image, or a zImage, uImage or FIT that holds one");
  }
  if (kernel_release(input).empty()) {
    if (!options.text_offset) {
      throw Error("this is no kernel: it is not ELF, and has no \"Linux version\" banner",
                  "give a vmlinux or an Image; other raw code needs --text-offset and --cpu");
    }
    diagnostics.warn("the input has no \"Linux version\" banner, so it may be cut or no kernel");
  }
  return {large_buffer(input)};
}

uint32_t guess_bss_size(size_t image_size, Diagnostics& diagnostics) {
  const uint64_t size = align_up(std::max<uint64_t>(image_size / 2, 2 * kMiB), kMiB);
  diagnostics.note(
      fmt::format("an Image does not give its bss size; allowing {}", human_size(size)),
      "give the vmlinux, or --bss-size with _end less _edata from System.map");
  return size;
}

void settle_arm64(Kernel& kernel, const KernelOptions& options, Diagnostics& diagnostics) {
  const ByteView image = kernel.image;
  const auto header = image.read<Arm64Header>(0, "the Image header");
  if (header.flags & 1) fail_unsupported("a big-endian kernel");
  if (options.cpu.value_or(Cpu::arm64) != Cpu::arm64) {
    throw UsageError("this is an arm64 kernel, but --cpu names a 32-bit core", "leave out --cpu");
  }
  if (header.text_offset > kGiB || header.image_size > kMaxUnpackedSize) {
    throw Error("the offset or the size in the Image header, at offset 0x8, is over 1 GiB",
                "the file is damaged; copy or build it again");
  }
  kernel.cpu = Cpu::arm64;
  kernel.code = abi::Filter::arm64;
  if (const std::optional<PeLayout> pe = read_pe_layout(image)) {
    image.slice(0, pe->size, "the kernel");
    kernel.supports_efi = true;
  }
  kernel.text_offset = options.text_offset.value_or(header.text_offset);
  if (const auto given = options.bss_size ? options.bss_size : kernel.heritage.bss_size) {
    kernel.bss_size = *given;
  } else if (header.image_size == 0) {  // before Linux 3.17
    kernel.bss_size = guess_bss_size(image.size(), diagnostics);
  } else {
    kernel.bss_size = header.image_size - std::min<uint64_t>(header.image_size, image.size());
  }
}

Cpu choose_cpu(std::optional<Cpu> given, std::optional<unsigned> oldest, Diagnostics& diagnostics) {
  if (given == Cpu::arm64) {
    throw UsageError("--cpu is arm64, but the input has no arm64 Image header", "leave out --cpu");
  }
  if (given) {
    if (oldest > static_cast<unsigned>(*given)) {
      diagnostics.warn(fmt::format("--cpu is {}, but the kernel itself needs ARMv{}",
                                   name_of(*given), oldest.value_or(0)));
    }
    return *given;
  }
  if (!oldest) {
    throw UsageError("the input does not say which cores it runs on",
                     "name the oldest with --cpu armv5, armv6 or armv7");
  }
  if (*oldest < 5) {
    throw Error("this kernel supports ARMv4, and piggy's stub needs ARMv5 or later",
                "if the board's core is newer and the kernel supports it too, name it with --cpu; "
                "otherwise use the kernel's own zImage");
  }
  return static_cast<Cpu>(*oldest);
}

uint32_t choose_text_offset(std::optional<uint32_t> given, std::optional<uint32_t> own,
                            const Kernel& kernel, Diagnostics& diagnostics) {
  const std::optional<uint32_t> inherited = kernel.heritage.text_offset;
  const std::optional<uint32_t> likely = own ? own : text_offset_in_code(kernel.image);
  if (!given && !own && !inherited) {
    throw UsageError(
        kernel.heritage.stub
            ? "this zImage does not show how far into RAM its kernel runs, so it needs "
              "--text-offset"
            : "a raw Image does not say how far into RAM it runs, so it needs --text-offset",
        likely ? fmt::format("its entry code suggests --text-offset {:#x}", *likely)
               : "it is _text & 0x0fffffff in System.map, most often 0x8000");
  }
  const uint32_t offset = given.value_or(own.value_or(inherited.value_or(0)));
  // The kernel's first page tables lie just below it, and RAM is found to within 128 MiB.
  if (offset < 0x8000 || offset >= 128 * kMiB || offset % (4 * kKiB) != 0) {
    throw Error(fmt::format("a text offset of {:#x} cannot work: it must be a multiple of 4 KiB, "
                            "from 0x8000 up to 128 MiB",
                            offset),
                "--text-offset is the kernel's distance from the start of RAM, most often 0x8000");
  }
  if (likely && offset != *likely) {
    diagnostics.warn(
        fmt::format("{} is {:#x}, but the kernel was built for {:#x}",
                    given ? "--text-offset" : "the old image's text offset", offset, *likely),
        fmt::format("it may hang without a word; use --text-offset {:#x}", *likely));
  } else if (!given && inherited && offset != *inherited) {
    diagnostics.note(fmt::format(
        "the new kernel's text offset is {:#x}, and the old one's was {:#x}", offset, *inherited));
  }
  return offset;
}

// The old image ran on the board, so its core will do, unless the kernel needs a later one.
std::optional<Cpu> inherit_cpu(std::optional<Cpu> old, std::optional<unsigned> oldest,
                               Diagnostics& diagnostics) {
  if (!old || oldest <= static_cast<unsigned>(*old)) return old;
  diagnostics.warn(fmt::format("the old image ran on {}, but the kernel needs ARMv{}",
                               name_of(*old), oldest.value_or(0)));
  return std::nullopt;
}

void settle_arm32(Kernel& kernel, const FoundKernel& facts, const KernelOptions& options,
                  Diagnostics& diagnostics) {
  const ByteView image = kernel.image;
  if (is_big_endian(image)) fail_unsupported("a big-endian kernel");
  // Only the memory manager for no MMU has this message.
  if (image.find("Allocation of length %lu from process")) fail_unsupported("a kernel for no MMU");

  const std::optional<unsigned> supported = oldest_architecture(image);
  kernel.text_offset =
      choose_text_offset(options.text_offset, facts.text_offset, kernel, diagnostics);
  const std::optional<unsigned> oldest = supported ? supported : facts.architecture;
  kernel.cpu =
      choose_cpu(options.cpu ? options.cpu : inherit_cpu(kernel.heritage.cpu, oldest, diagnostics),
                 oldest, diagnostics);
  kernel.code = is_thumb(image) ? abi::Filter::thumb : abi::Filter::arm;
  // The entry itself is in the kernel's own stub. This is the property that it passes on.
  kernel.supports_efi = image.find("linux,uefi-system-table").has_value();
  std::optional<uint32_t> bss_size = options.bss_size ? options.bss_size : facts.bss_size;
  if (!bss_size) bss_size = kernel.heritage.bss_size;
  kernel.bss_size = bss_size ? *bss_size : guess_bss_size(image.size(), diagnostics);
}

}  // namespace

Kernel read_kernel(ByteView input, const KernelOptions& options, Diagnostics& diagnostics) {
  return settle_kernel(find_kernel(input, options, diagnostics), options, diagnostics);
}

FoundKernel read_bare_kernel(ByteView input, const KernelOptions& options,
                             Diagnostics& diagnostics) {
  return elf::is_elf(input) ? read_vmlinux(input, options, diagnostics)
                            : read_raw_image(input, options, diagnostics);
}

Kernel settle_kernel(FoundKernel found, const KernelOptions& options, Diagnostics& diagnostics) {
  Kernel kernel{.image = std::move(found.image), .heritage = std::move(found.heritage)};
  kernel.release = kernel_release(kernel.image);
  if (identify(kernel.image) == Kind::arm64_image) {
    settle_arm64(kernel, options, diagnostics);
  } else {
    settle_arm32(kernel, found, options, diagnostics);
  }
  kernel.had_efi_entry =
      kernel.supports_efi && (!kernel.heritage.stub || kernel.heritage.had_efi_entry);
  if (kernel.image.size() + kernel.bss_size > kMaxUnpackedSize) {
    throw Error(fmt::format("the kernel ({}) and its bss ({}) are over the limit of {}",
                            human_size(kernel.image.size()), human_size(kernel.bss_size),
                            human_size(kMaxUnpackedSize)));
  }
  return kernel;
}

bool starts_as_linux(ByteView image) {
  return find_at_entry(image, kReadCpuId) || is_thumb(image) || is_big_endian(image);
}

bool is_big_endian(ByteView image) {
  constexpr uint32_t kSetendBe = 0xf1010200;
  return find_at_entry(image, kSetendBe) || find_at_entry(image, swap_bytes(kReadCpuId));
}

// Since 5.11 the entry code finds RAM with "add r8, r8, pc; sub r8, r8, #TEXT_OFFSET".
std::optional<uint32_t> text_offset_in_code(ByteView image) {
  const auto add = find_at_entry(image, 0xe088800f);
  if (!add) return std::nullopt;
  const uint32_t subtract = image.read<Le32>(*add + 4);
  if (subtract >> 12 != 0xe2488) return std::nullopt;
  return std::rotr(subtract & 0xff, static_cast<int>((subtract >> 8) & 0xf) * 2);
}

// The support code of each processor holds its names for uname and for ELF, one after the other.
// A kernel with modules also names its oldest architecture in their version magic.
std::optional<unsigned> oldest_architecture(ByteView image) {
  constexpr std::array kProcessorNames = {"armv4\0v4\0"sv,   "armv4t\0v4\0"sv,   "armv5t\0v5\0"sv,
                                          "armv5te\0v5\0"sv, "armv5tej\0v5\0"sv, "armv6\0v6\0"sv,
                                          "armv7\0v7\0"sv};
  std::optional<unsigned> oldest;
  for (auto at = image.find("armv"); at; at = image.find("armv", *at + 1)) {
    for (const std::string_view names : kProcessorNames) {
      if (image.has_at(*at, names)) oldest = std::min<unsigned>(oldest.value_or(7), names[4] - '0');
    }
  }
  if (oldest) return oldest;
  for (const unsigned version : {4, 5, 6, 7}) {
    for (const std::string_view before : {"mod_unload", "modversions"}) {
      if (image.find(fmt::format("{} ARMv{} ", before, version))) return version;
    }
  }
  return std::nullopt;
}

std::string kernel_release(ByteView image) {
  constexpr std::string_view kBanner = "Linux version ";
  constexpr size_t kMaxRelease = 64;
  for (auto at = image.find(kBanner); at; at = image.find(kBanner, *at + 1)) {
    const std::string_view rest = image.text().substr(*at + kBanner.size(), kMaxRelease + 1);
    const size_t end = rest.find_first_of(" \n\0"sv);
    if (end != std::string_view::npos && rest[0] >= '0' && rest[0] <= '9') {
      return std::string(rest.substr(0, end));
    }
  }
  return "";
}

std::string_view name_of(Cpu cpu) {
  switch (cpu) {
    case Cpu::armv5: return "armv5";
    case Cpu::armv6: return "armv6";
    case Cpu::armv7: return "armv7";
    case Cpu::arm64: break;
  }
  return "arm64";
}

}  // namespace piggy::image
