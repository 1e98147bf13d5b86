#include "stub/efi/firmware.h"

namespace piggy::stub::efi {
namespace {

bool is_same(const Guid& one, const Guid& other) {
  for (size_t i = 0; i < sizeof one; ++i) {
    if (pointer_to(address_of(&one))[i] != pointer_to(address_of(&other))[i]) return false;
  }
  return true;
}

}  // namespace

Firmware::~Firmware() {
  while (allocation_count_ != 0) {
    const Range& range = allocations_[--allocation_count_];
    boot().free_pages(range.start, range.size() / kPageSize);
  }
}

Range Firmware::allocate(Address size, MemoryType type, Placement placement, Address address) {
  const Address pages = round_up(higher(size, 1), kPageSize) / kPageSize;
  uint64_t start = address;
  if (allocation_count_ == kMostAllocations ||
      boot().allocate_pages(placement, type, pages, &start) != kSuccess) {
    return {};
  }
  return allocations_[allocation_count_++] =
             Range::sized(static_cast<Address>(start), pages * kPageSize);
}

void* Firmware::table(const Guid& name) const {
  for (size_t i = 0; i < system_.table_count; ++i) {
    if (is_same(system_.tables[i].name, name)) return system_.tables[i].table;
  }
  return nullptr;
}

void* Firmware::protocol(const Guid& name, Handle handle) const {
  void* found = nullptr;
  const Status status = handle != nullptr ? boot().handle_protocol(handle, &name, &found)
                                          : boot().locate_protocol(&name, nullptr, &found);
  return status == kSuccess ? found : nullptr;
}

const Firmware& Firmware::operator<<(const char* text) const {
  for (; *text != '\0'; ++text) {
    const char16_t letter[] = {static_cast<char16_t>(*text), 0};
    *this << (*text == '\n' ? u"\r\n" : letter);
  }
  return *this;
}

const Firmware& Firmware::operator<<(const char16_t* text) const {
  if (system_.output != nullptr) system_.output->write(system_.output, text);
  return *this;
}

}  // namespace piggy::stub::efi
