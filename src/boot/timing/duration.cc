#include "boot/timing/duration.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"

namespace piggy::boot {
namespace {

// The value of the second digit, but no less than 1.
double step_of(double number) {
  double step = 1;
  while (number >= 100 * step) step *= 10;
  return step;
}

}  // namespace

std::string to_string(const Time& time) {
  if (!time.is_range()) return human_time(time.likely);
  const double low = 1000 * time.least;
  const double high = 1000 * time.most;
  const double least = std::floor(low / step_of(low)) * step_of(low);
  const double most = std::ceil(high / step_of(high)) * step_of(high);
  return most < 1000 ? fmt::format("{:.0f}-{:.0f} ms", least, most)
                     : fmt::format("{:g}-{:g} s", least / 1000, most / 1000);
}

}  // namespace piggy::boot
