// The devices by which the stub reports: a serial port, and a clock for the time.
#pragma once

#include <string>

#include "abi/zimage.h"

namespace piggy::image {

struct SerialPort {
  abi::Uart kind = abi::Uart::none;
  uint64_t address = 0;          // of its first register, or of a described port's data register
  uint8_t shift = 0;             // an 8250's registers are 1 << shift bytes apart
  abi::UartRegisters described;  // for Uart::described
};

// Those of any kind of port.
abi::UartRegisters registers_of(const SerialPort& port);

SerialPort serial_port_of(const abi::Descriptor& descriptor);
// As --report takes it; empty for none.
std::string to_string(const SerialPort& port);
// Throws a UsageError for any other text.
SerialPort parse_serial_port(std::string_view text);

struct Timer {
  uint32_t address = 0;    // of a running 32-bit counter; 0 for the core's own
  uint32_t frequency = 0;  // of that counter, or else the core's clock; 0 if it is unknown
};

// The option that gives it, with its value.
std::string option_for(const Timer& timer);

}  // namespace piggy::image
