// A checksum that an image stores, and what came of computing it again.
#pragma once

#include <cstdint>
#include <string>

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

}  // namespace piggy::image
