// What makes a zImage an EFI program as well.
#pragma once

#include "elf/reader.h"
#include "image/kernel/kernel.h"

namespace piggy::image {

constexpr uint32_t kEfiFileAlignment = 0x200;

// `asked` is the user's word, if any.
bool wants_efi_entry(const Kernel& kernel, std::optional<bool> asked, Diagnostics& diagnostics);

// Fills in the first page of `file`, which is the whole zImage and starts with the EFI `stub`.
void write_efi_headers(Bytes& file, const elf::File& stub, const Kernel& kernel);

}  // namespace piggy::image
