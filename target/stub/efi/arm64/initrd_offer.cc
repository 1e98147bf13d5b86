#include "stub/efi/arm64/initrd_offer.h"

#include "stub/efi/initrd_device.h"

namespace piggy::stub::efi {
namespace {

constexpr Guid kDevicePath = {
    0x09576e91, 0x6d3f, 0x11d2, {0x8e, 0x39, 0x00, 0xa0, 0xc9, 0x69, 0x72, 0x3b}};

void* path_of_initrd() { return pointer_to(address_of(&kInitrdPath)); }

}  // namespace

InitrdOffer::InitrdOffer(const Firmware& firmware, const Range& initrd)
    : LoadFile2{copy}, boot_(firmware.boot()), initrd_(initrd) {
  if (initrd.empty()) return;
  device_ = find_initrd_device(firmware);
  loaders_ = firmware.protocol<LoadFile2>(device_);
  if (loaders_ != nullptr) {
    status_ = boot_.reinstall_protocol(device_, &kName, loaders_, this);
    return;
  }
  status_ = boot_.install_protocol(&device_, &kDevicePath, 0, path_of_initrd());
  if (status_ == kSuccess) status_ = boot_.install_protocol(&device_, &kName, 0, this);
}

InitrdOffer::~InitrdOffer() {
  if (loaders_ != nullptr) {
    boot_.reinstall_protocol(device_, &kName, this, loaders_);
  } else if (device_ != nullptr) {
    boot_.uninstall_protocol(device_, &kName, this);
    boot_.uninstall_protocol(device_, &kDevicePath, path_of_initrd());
  }
}

Status InitrdOffer::copy(LoadFile2* self, const DevicePath* /*path*/, bool /*to_boot*/,
                         size_t* size, void* to) {
  const Range& initrd = static_cast<InitrdOffer*>(self)->initrd_;
  const bool fits = to != nullptr && *size >= initrd.size();
  *size = initrd.size();
  if (!fits) return kBufferTooSmall;
  __builtin_memcpy(to, pointer_to(initrd.start), initrd.size());
  return kSuccess;
}

}  // namespace piggy::stub::efi
