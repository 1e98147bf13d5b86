// Linux looks for its initrd on a device with a path of its own, which has LoadFile2.
#pragma once

#include "stub/efi/firmware.h"

namespace piggy::stub::efi {

struct InitrdPath {
  DevicePath vendor = {4, 3, sizeof(DevicePath) + sizeof(Guid)};
  Guid name = {0x5568e427, 0x68fc, 0x4f3d, {0xac, 0x74, 0xca, 0x55, 0x52, 0x31, 0xcc, 0x68}};
  DevicePath end = {0x7f, 0xff, sizeof(DevicePath)};
};
inline constexpr InitrdPath kInitrdPath;

// Null if the loader offers none.
inline Handle find_initrd_device(const Firmware& firmware) {
  const DevicePath* path = &kInitrdPath.vendor;
  Handle device = nullptr;
  const Status status = firmware.boot().locate_device_path(&LoadFile2::kName, &path, &device);
  return status == kSuccess && path == &kInitrdPath.end ? device : nullptr;
}

}  // namespace piggy::stub::efi
