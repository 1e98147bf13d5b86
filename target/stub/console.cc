#include "stub/console.h"

namespace piggy::stub {
namespace {

// Many times what a letter takes at 1200 baud.
constexpr uint32_t kPatience = 1 << 22;

template <class T>
volatile T& device_register(Address address) {
  return *reinterpret_cast<volatile T*>(pointer_to(address));
}

}  // namespace

bool Console::has_room() const {
  const Address at = address_ + registers_.status_offset;
  const uint32_t status = registers_.width == 1   ? device_register<uint8_t>(at)
                          : registers_.width == 2 ? device_register<uint16_t>(at)
                                                  : device_register<uint32_t>(at);
  return (status >> registers_.bit & 1) != registers_.bit_means_busy;
}

void Console::put(char letter) {
  if (!exists()) return;
  for (uint32_t tries = 0; !has_room(); ++tries) {
    // A port without a clock must not keep the board from booting.
    if (tries == kPatience) {
      exists_ = false;
      return;
    }
  }
  const auto byte = static_cast<uint8_t>(letter);
  const Address data = address_ + registers_.data_offset;
  if (registers_.width == 1) {
    device_register<uint8_t>(data) = byte;
  } else if (registers_.width == 2) {
    device_register<uint16_t>(data) = byte;
  } else {
    device_register<uint32_t>(data) = byte;
  }
}

Console& Console::operator<<(const char* text) {
  for (; *text != '\0'; ++text) {
    if (*text == '\n') put('\r');
    put(*text);
  }
  return *this;
}

Console& Console::operator<<(uint32_t number) {
  uint32_t unit = 1;
  while (number / unit >= 10) unit *= 10;
  for (; unit != 0; unit /= 10) put(static_cast<char>('0' + number / unit % 10));
  return *this;
}

Console& Console::operator<<(Hex number) {
  *this << "0x";
  for (int shift = 8 * sizeof(Address) - 4; shift >= 0; shift -= 4) {
    if (shift < 32 || number.value >> shift != 0)
      put("0123456789abcdef"[number.value >> shift & 15]);
  }
  return *this;
}

}  // namespace piggy::stub
