// The stub as an EFI program. The firmware owns memory and caches, so there is nothing to plan.
#pragma once

#include "abi/efi.h"
#include "stub/efi/firmware.h"
#include "stub/hook.h"

namespace piggy::stub::efi {

struct Launch {
  const abi::Descriptor& zimage() const { return descriptor_at(hook.stub); }
  const abi::EfiFacts& facts() const {
    return *reinterpret_cast<const abi::EfiFacts*>(pointer_to(hook.stub + PIGGY_EFI_FACTS_OFFSET));
  }
  // Without its padding.
  Range carried_initrd() const {
    return Range::sized(hook.stub + zimage().initrd.offset, zimage().initrd.size);
  }

  // Unpacks and checks the Image, and reports.
  Failure unpack_to(Address image);

  Firmware firmware;
  LoadedImage* program;
  Hook hook;
};

// Returns only if the kernel did not start. Each family of processors has its own.
Failure start_kernel(Launch& launch);

}  // namespace piggy::stub::efi

extern "C" piggy::stub::efi::Status piggy_efi_main(piggy::stub::efi::Handle image,
                                                   piggy::stub::efi::SystemTable* system);
