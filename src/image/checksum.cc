#include "image/checksum.h"

#include <fmt/core.h>

namespace piggy::image {

Checksum compare(std::string covers, std::string algorithm, uint32_t stored, uint32_t computed) {
  return {std::move(covers), std::move(algorithm), fmt::format("{:08x}", stored),
          stored == computed ? Checksum::Verdict::good : Checksum::Verdict::bad};
}

uint16_t crc16_ccitt(ByteView data) {
  unsigned crc = 0;
  for (const uint8_t byte : data) {
    unsigned top = (crc >> 8 ^ byte) & 0xff;
    top ^= top >> 4;
    crc = (crc << 8 ^ top << 12 ^ top << 5 ^ top) & 0xffff;
  }
  return crc;
}

}  // namespace piggy::image
