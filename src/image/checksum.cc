#include "image/checksum.h"

#include <fmt/core.h>

namespace piggy::image {

Checksum compare(std::string covers, std::string algorithm, uint32_t stored, uint32_t computed) {
  return {std::move(covers), std::move(algorithm), fmt::format("{:08x}", stored),
          stored == computed ? Checksum::Verdict::good : Checksum::Verdict::bad};
}

}  // namespace piggy::image
