// A checksum that an image stores, and what came of computing it again.
#pragma once

#include <cstdint>
#include <string>

#include "base/bytes.h"

namespace piggy::image {

struct Checksum {
  enum class Verdict { good, bad, unchecked };

  std::string covers;     // "header", "data", "payload"
  std::string algorithm;  // "crc32", "sha256"
  std::string stored;     // in hex
  Verdict verdict = Verdict::unchecked;
};

// For a checksum of one word.
Checksum compare(std::string covers, std::string algorithm, uint32_t stored, uint32_t computed);

// The polynomial 0x1021, starting from 0.
uint16_t crc16_ccitt(ByteView data);

}  // namespace piggy::image
