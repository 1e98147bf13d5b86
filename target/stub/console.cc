#include "stub/console.h"

namespace piggy::stub {
namespace {

constexpr Address kPl011Flags = 0x18;
constexpr uint32_t kPl011Full = 1 << 5;
constexpr uint32_t k8250LineStatus = 5;
constexpr uint32_t k8250Empty = 1 << 5;
// Many times what a letter takes at 1200 baud.
constexpr uint32_t kPatience = 1 << 22;

template <class T>
volatile T& device_register(Address address) {
  return *reinterpret_cast<volatile T*>(pointer_to(address));
}

}  // namespace

// An 8250's registers are as wide as they are far apart, up to a word.
bool Console::has_room() const {
  if (kind_ == abi::Uart::pl011) {
    return (device_register<uint32_t>(address_ + kPl011Flags) & kPl011Full) == 0;
  }
  const Address status = address_ + (k8250LineStatus << shift_);
  if (shift_ == 0) return (device_register<uint8_t>(status) & k8250Empty) != 0;
  if (shift_ == 1) return (device_register<uint16_t>(status) & k8250Empty) != 0;
  return (device_register<uint32_t>(status) & k8250Empty) != 0;
}

void Console::put(char letter) {
  if (!exists()) return;
  for (uint32_t tries = 0; !has_room(); ++tries) {
    // A port without a clock must not keep the board from booting.
    if (tries == kPatience) {
      kind_ = abi::Uart::none;
      return;
    }
  }
  const auto byte = static_cast<uint8_t>(letter);
  if (kind_ == abi::Uart::pl011 || shift_ >= 2) {
    device_register<uint32_t>(address_) = byte;
  } else if (shift_ == 1) {
    device_register<uint16_t>(address_) = byte;
  } else {
    device_register<uint8_t>(address_) = byte;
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
