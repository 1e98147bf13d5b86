// A checksum that an image stores, and what came of computing it again.
#pragma once

#include <string>

namespace piggy::image {

struct Checksum {
  enum class Verdict { good, bad, unchecked };

  std::string covers;     // "header", "data", "payload"
  std::string algorithm;  // "crc32", "sha256"
  std::string stored;     // in hex
  Verdict verdict = Verdict::unchecked;
};

}  // namespace piggy::image
