// What Linux expects its EFI stub to have found out while there were boot services.
#pragma once

#include "stub/efi/firmware.h"

namespace piggy::stub::efi {

// The values of "linux,uefi-secure-boot".
enum class SecureBoot : uint32_t { unknown = 1, off = 2, on = 3 };

SecureBoot secure_boot_of(const Firmware& firmware);

// Leaves a random seed, the frame buffer's layout and an empty list of reservations among the
// configuration tables. Linux starts without any of them, so none can fail.
void install_linux_tables(const Firmware& firmware);

}  // namespace piggy::stub::efi
