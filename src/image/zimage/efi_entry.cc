#include "image/zimage/efi_entry.h"

#include <algorithm>
#include <bit>

#include "abi/efi.h"
#include "base/limits.h"
#include "image/kernel/pe.h"

namespace piggy::image {
namespace {

constexpr uint32_t kEfiPageSize = 0x1000;

// The stub does no more than put the Image in memory, so its sections must lie as they will run.
abi::EfiFacts efi_facts_of_arm64(const Kernel& kernel, const PeLayout& pe) {
  abi::EfiFacts facts = {.ram_alignment = 2 * kMiB,
                         .entry = pe.program.entry,
                         .stored_end = static_cast<uint32_t>(pe.size)};
  const uint64_t memory_end = std::max<uint64_t>(pe.program.memory_size, kernel.image.size());
  uint64_t code_end = 0;
  bool lies_as_it_runs = true;
  for (const PeSection& section : pe.sections) {
    lies_as_it_runs &= section.size == 0 || section.address == section.offset;
    if ((section.flags & PeSection::kExecutable) == 0) continue;
    code_end = std::max(code_end, uint64_t{section.address} + section.memory_size);
    facts.code_is_writable |= (section.flags & PeSection::kWritable) != 0 ? 1 : 0;
  }
  if (!lies_as_it_runs || facts.entry >= code_end || code_end > memory_end ||
      memory_end > kMaxUnpackedSize) {
    throw Error("the kernel's EFI header does not describe its Image as Linux's does",
                "if the file is not damaged, --no-efi makes an image for booti alone");
  }
  facts.code_end = code_end;
  facts.memory_end = memory_end;
  return facts;
}

// The entry code that shows its text offset came with the finer steps for the start of RAM.
abi::EfiFacts efi_facts_of_arm32(const Kernel& kernel) {
  const uint32_t step = text_offset_in_code(kernel.image) ? 2 * kMiB : 16 * kMiB;
  return {.ram_alignment = std::max(step, std::bit_ceil(kernel.text_offset))};
}

// One section, which is never written to, and nothing to relocate.
Bytes pe_headers(bool is_arm64, uint32_t entry, uint32_t file_size, uint16_t version) {
  constexpr uint16_t kProgramWithoutDebugData = 0x206;
  constexpr uint16_t kEfiApplication = 10;
  constexpr uint16_t kRunsNoData = 0x100;
  constexpr uint32_t kDirectories = 6;  // the signature's is the fifth, and relocations' the sixth
  const uint32_t code_size = file_size - PIGGY_EFI_CODE_OFFSET;
  const auto memory_size = static_cast<uint32_t>(align_up(file_size, kEfiPageSize));

  Bytes optional = bytes_of(PeProgramHeader{.magic = is_arm64 ? 0x20b : 0x10b,
                                            .code_size = code_size,
                                            .entry = entry,
                                            .code_start = PIGGY_EFI_CODE_OFFSET,
                                            .section_alignment = kEfiPageSize,
                                            .file_alignment = kEfiFileAlignment,
                                            .version = {version, 0},
                                            .memory_size = memory_size,
                                            .headers_size = PIGGY_EFI_CODE_OFFSET,
                                            .subsystem = kEfiApplication,
                                            .flags = kRunsNoData})
                       .copy();
  // Four sizes of stack and heap, and the loader's flags.
  optional.resize(optional.size() + (is_arm64 ? 4 * 8 : 4 * 4) + 4);
  append(optional, bytes_of(Le32(kDirectories)));
  optional.resize(optional.size() + size_t{8} * kDirectories);

  Bytes headers = bytes_of(PeFileHeader{.magic = 0x4550,
                                        .machine = is_arm64 ? 0xaa64 : 0x1c2,
                                        .section_count = 1,
                                        .optional_header_size = optional.size(),
                                        .flags = kProgramWithoutDebugData})
                      .copy();
  append(headers, optional);
  append(headers, bytes_of(PeSection{.name = ".text",
                                     .memory_size = memory_size - PIGGY_EFI_CODE_OFFSET,
                                     .address = PIGGY_EFI_CODE_OFFSET,
                                     .size = code_size,
                                     .offset = PIGGY_EFI_CODE_OFFSET,
                                     .flags = PeSection::kIsCode | PeSection::kReadable |
                                              PeSection::kExecutable}));
  return headers;
}

}  // namespace

bool wants_efi_entry(const Kernel& kernel, std::optional<bool> asked, Diagnostics& diagnostics) {
  if (asked == true && !kernel.supports_efi) {
    throw UsageError("this kernel cannot be started by UEFI, so --efi cannot help",
                     "build it with CONFIG_EFI");
  }
  if (!asked && kernel.heritage.had_efi_entry && !kernel.supports_efi) {
    diagnostics.warn("UEFI could start the old image, but cannot start this kernel",
                     "build it with CONFIG_EFI, or say --no-efi");
  }
  return asked.value_or(kernel.had_efi_entry);
}

void write_efi_headers(Bytes& file, const elf::File& stub, const Kernel& kernel) {
  const bool is_arm64 = kernel.cpu == Cpu::arm64;
  const PeLayout own = is_arm64 ? read_pe_layout(kernel.image).value() : PeLayout{};
  const abi::EfiFacts facts =
      is_arm64 ? efi_facts_of_arm64(kernel, own) : efi_facts_of_arm32(kernel);
  // From version 1 on, loaders may offer the initrd through LoadFile2.
  const uint16_t version = is_arm64 ? uint16_t{own.program.version[0]} : 1;
  const uint64_t entry = elf::value_of(elf::read_symbols(stub), "piggy_efi_main").value();
  overwrite(file, PIGGY_EFI_FACTS_OFFSET, bytes_of(facts));
  overwrite(file, PIGGY_EFI_HEADER_OFFSET, pe_headers(is_arm64, entry, file.size(), version));
}

}  // namespace piggy::image
