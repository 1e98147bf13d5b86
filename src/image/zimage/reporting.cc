#include "image/zimage/reporting.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "base/numbers.h"
#include "base/text.h"

namespace piggy::image {
namespace {

using abi::Uart;
using PortFields = std::vector<std::string>;

UsageError no_serial_port(std::string_view text) {
  return UsageError(fmt::format("\"{}\" is not a serial port", text),
                    "write pl011:ADDRESS, 8250:ADDRESS[,SHIFT], imx:ADDRESS, or for any other port "
                    "mmio32:DATA,STATUS,ready=BIT or mmio32:DATA,STATUS,busy=BIT");
}

PortFields fields_of_port(std::string_view text) {
  PortFields fields(1);
  for (const char letter : lower_case(text)) {
    if (letter == ',') fields.emplace_back();
    if (letter != ',' && letter != ' ') fields.back() += letter;
  }
  return fields;
}

SerialPort parse_8250(const PortFields& fields) {
  const uint64_t shift = fields.size() > 1 ? parse_decimal(fields[1]) : 0;
  if (shift > 4) {
    throw UsageError(fmt::format("a shift of {} is too large", shift),
                     "give the port's reg-shift from the device tree, most often 2");
  }
  return {Uart::ns8250, parse_address(fields[0]), static_cast<uint8_t>(shift)};
}

SerialPort parse_described(uint8_t width, const PortFields& fields) {
  const uint64_t data = parse_address(fields[0]);
  const uint64_t status = parse_address(fields[1]);
  // arm64 maps only the devices that are near the port.
  if (data >> 20 != status >> 20) {
    throw UsageError(fmt::format("{:#x} and {:#x} are too far apart for one port", data, status),
                     "give both registers by their whole addresses");
  }
  const uint64_t bit = parse_decimal(fields[2].substr(fields[2].find('=') + 1));
  if (bit >= 8U * width) {
    throw UsageError(fmt::format("a register of {} bits has no bit {}", 8 * width, bit),
                     "give the bit's number, from 0, and not its mask");
  }
  return {.kind = Uart::described,
          .address = data,
          .described = {.status_offset = static_cast<int32_t>(status - data),
                        .width = width,
                        .bit = static_cast<uint8_t>(bit),
                        .bit_means_busy = fields[2].starts_with("busy=")}};
}

SerialPort parse_any_port(std::string_view text) {
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos) throw no_serial_port(text);
  const std::string kind = lower_case(text.substr(0, colon));
  const PortFields fields = fields_of_port(text.substr(colon + 1));
  if (kind == "pl011" && fields.size() == 1) return {Uart::pl011, parse_address(fields[0])};
  if (kind == "imx" && fields.size() == 1) return {Uart::imx, parse_address(fields[0])};
  if (kind == "8250" && fields.size() <= 2) return parse_8250(fields);
  const bool names_bit =
      fields.size() == 3 && (fields[2].starts_with("ready=") || fields[2].starts_with("busy="));
  for (const uint8_t width : {1, 2, 4}) {
    if (names_bit && kind == fmt::format("mmio{}", 8 * width))
      return parse_described(width, fields);
  }
  throw no_serial_port(text);
}

}  // namespace

abi::UartRegisters registers_of(const SerialPort& port) {
  switch (port.kind) {
    case Uart::pl011: return {.status_offset = 0x18, .width = 4, .bit = 5, .bit_means_busy = true};
    // An 8250's registers are as wide as they are far apart, up to a word.
    case Uart::ns8250:
      return {.status_offset = 5 << port.shift,
              .width = static_cast<uint8_t>(std::min(1 << port.shift, 4)),
              .bit = 5};
    // USR2's TXFE, since the i.MX1 has the test register with TXFULL elsewhere.
    case Uart::imx: return {.status_offset = 0x98, .data_offset = 0x40, .width = 4, .bit = 14};
    default: return port.described;
  }
}

SerialPort serial_port_of(const abi::Descriptor& descriptor) {
  return {descriptor.uart,
          uint64_t{descriptor.uart_address_high} << 32 | descriptor.uart_address_low,
          descriptor.uart_shift, descriptor.uart_registers};
}

std::string to_string(const SerialPort& port) {
  const abi::UartRegisters& registers = port.described;
  switch (port.kind) {
    case Uart::pl011: return fmt::format("pl011:{:#x}", port.address);
    case Uart::ns8250: return fmt::format("8250:{:#x},{}", port.address, port.shift);
    case Uart::imx: return fmt::format("imx:{:#x}", port.address);
    case Uart::described:
      return fmt::format("mmio{}:{:#x},{:#x},{}={}", 8 * registers.width, port.address,
                         port.address + registers.status_offset,
                         registers.bit_means_busy != 0 ? "busy" : "ready", registers.bit);
    case Uart::none: break;
  }
  return "";
}

SerialPort parse_serial_port(std::string_view text) {
  const SerialPort port = parse_any_port(text);
  const abi::UartRegisters registers = registers_of(port);
  for (const uint64_t address : {port.address, port.address + registers.status_offset}) {
    if (address % registers.width == 0) continue;
    throw UsageError(fmt::format("{:#x} is not aligned for the port's registers", address),
                     port.kind == Uart::described ? "mmio8 and mmio16 are for narrower registers"
                                                  : "give the address of its first register");
  }
  return port;
}

std::string option_for(const Timer& timer) {
  return timer.address != 0 ? fmt::format("--timer {:#x},{}Hz", timer.address, timer.frequency)
                            : fmt::format("--mhz {}", timer.frequency / 1'000'000);
}

}  // namespace piggy::image
