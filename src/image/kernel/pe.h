// The PE header by which UEFI starts a kernel. It lists the parts of the file, so it shows where
// the file ends, and whether a Secure Boot signature follows.
#pragma once

#include <optional>
#include <vector>

#include "base/bytes.h"

namespace piggy::image {

struct PeFileHeader {
  Le32 magic;
  Le16 machine, section_count;
  Le32 time, symbols, symbol_count;
  Le16 optional_header_size, flags;
};

// What the optional header starts with, in its 32-bit and its 64-bit form.
struct PeProgramHeader {
  Le16 magic, linker_version;
  Le32 code_size, data_size, bss_size, entry, code_start;
  Le32 bases[2];
  Le32 section_alignment, file_alignment;
  Le16 system_version[2], version[2], subsystem_version[2];
  Le32 unused, memory_size, headers_size, checksum;
  Le16 subsystem, flags;
};

struct PeSection {
  static constexpr uint32_t kIsCode = 0x20;
  static constexpr uint32_t kExecutable = 1U << 29;
  static constexpr uint32_t kReadable = 1U << 30;
  static constexpr uint32_t kWritable = 1U << 31;

  char name[8];
  Le32 memory_size, address, size, offset, unused[3], flags;
};

struct PeLayout {
  uint64_t size = 0;             // to the end of the last section
  uint64_t signature_entry = 0;  // where the header has the next two
  uint32_t signature_offset = 0;
  uint32_t signature_size = 0;  // 0: it is not signed
  PeProgramHeader program = {};
  std::vector<PeSection> sections;
};

// Unset if the file has no PE header. Throws if the header itself is cut.
std::optional<PeLayout> read_pe_layout(ByteView file);

}  // namespace piggy::image
