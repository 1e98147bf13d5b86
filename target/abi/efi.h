// What a zImage with an EFI entry has in its first page, past the table. The tool writes it, and
// only the stub of the same file reads it.
#pragma once

#define PIGGY_EFI_FACTS_OFFSET 0x1e0
#define PIGGY_EFI_HEADER_OFFSET 0x200
#define PIGGY_EFI_HEADERS_END 0x300
// UEFI runs nothing from the page of the headers.
#define PIGGY_EFI_CODE_OFFSET 0x1000

#ifndef __ASSEMBLER__
#include <stdint.h>

namespace piggy::abi {

struct EfiFacts {
  uint32_t ram_alignment;  // of the address that lies the text offset below the kernel
  // For an Image that is an EFI program itself, as on arm64. All count from its start.
  uint32_t entry;
  uint32_t code_end;
  uint32_t code_is_writable;
  uint32_t stored_end;  // what follows is bss, even if the Image has a signature there
  uint32_t memory_end;
};
static_assert(PIGGY_EFI_FACTS_OFFSET + sizeof(EfiFacts) <= PIGGY_EFI_HEADER_OFFSET);

}  // namespace piggy::abi
#endif
