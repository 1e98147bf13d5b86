// Offers the kernel an initrd that the zImage carries, in place of any that the loader offers.
#pragma once

#include "stub/efi/firmware.h"

namespace piggy::stub::efi {

class InitrdOffer : LoadFile2 {
 public:
  // With an empty `initrd` it does nothing.
  InitrdOffer(const Firmware& firmware, const Range& initrd);
  ~InitrdOffer();
  InitrdOffer(const InitrdOffer&) = delete;
  InitrdOffer& operator=(const InitrdOffer&) = delete;

  bool has_failed() const { return status_ != kSuccess; }

 private:
  static Status copy(LoadFile2* self, const DevicePath* path, bool to_boot, size_t* size, void* to);

  BootServices& boot_;
  Range initrd_;
  Handle device_ = nullptr;
  LoadFile2* loaders_ = nullptr;
  Status status_ = kSuccess;
};

}  // namespace piggy::stub::efi
