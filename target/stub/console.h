// Text on a serial port that the loader has set up. With no port, nothing is touched.
#pragma once

#include "abi/zimage.h"
#include "stub/range.h"

namespace piggy::stub {

class Console {
 public:
  struct Hex {
    Address value;
  };

  explicit Console(const abi::Descriptor& zimage)
      : address_(static_cast<Address>(uint64_t{zimage.uart_address_high} << 32 |
                                      zimage.uart_address_low)),
        kind_(zimage.uart),
        shift_(zimage.uart_shift) {}

  bool exists() const { return kind_ != abi::Uart::none; }
  Address address() const { return address_; }

  Console& operator<<(const char* text);
  Console& operator<<(uint32_t number);
  Console& operator<<(Hex number);

 private:
  bool has_room() const;
  void put(char letter);

  Address address_;
  abi::Uart kind_;
  uint8_t shift_;
};

}  // namespace piggy::stub
