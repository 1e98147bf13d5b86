// The firmware's boot services, as one run of the stub uses them.
#pragma once

#include "stub/efi/uefi.h"

namespace piggy::stub::efi {

class Firmware {
 public:
  Firmware(Handle image, SystemTable& system) : image_(image), system_(system) {}
  // Frees what was allocated, so that the firmware can try its next choice.
  ~Firmware();
  Firmware(const Firmware&) = delete;
  Firmware& operator=(const Firmware&) = delete;

  Handle image() const { return image_; }
  SystemTable& system() const { return system_; }
  BootServices& boot() const { return *system_.boot; }

  // Whole pages; empty if there is no room. `address` is the last byte's, or the first page's.
  Range allocate(Address size, MemoryType type = MemoryType::loader_data,
                 Placement placement = Placement::anywhere, Address address = 0);

  // These are null if there is none.
  void* table(const Guid& name) const;
  void* protocol(const Guid& name, Handle handle) const;
  template <class Protocol>
  Protocol* protocol(Handle handle) const {
    return handle != nullptr ? static_cast<Protocol*>(protocol(Protocol::kName, handle)) : nullptr;
  }
  template <class Protocol>
  Protocol* any() const {
    return static_cast<Protocol*>(protocol(Protocol::kName, nullptr));
  }

  // To the firmware's console.
  const Firmware& operator<<(const char* text) const;
  const Firmware& operator<<(const char16_t* text) const;

 private:
  static constexpr size_t kMostAllocations = 8;

  Handle image_;
  SystemTable& system_;
  Range allocations_[kMostAllocations];
  size_t allocation_count_ = 0;
};

}  // namespace piggy::stub::efi
