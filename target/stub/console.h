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
        registers_(zimage.uart_registers),
        exists_(zimage.uart != abi::Uart::none) {}

  bool exists() const { return exists_; }
  Address address() const { return address_; }

  Console& operator<<(const char* text);
  Console& operator<<(uint32_t number);
  Console& operator<<(Hex number);

 private:
  bool has_room() const;
  void put(char letter);

  Address address_;
  const abi::UartRegisters& registers_;
  bool exists_;
};

}  // namespace piggy::stub
