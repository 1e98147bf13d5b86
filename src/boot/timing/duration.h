// A time that may be known only within limits.
#pragma once

#include <string>

namespace piggy::boot {

// In seconds.
struct Time {
  double least = 0, likely = 0, most = 0;

  static Time exactly(double seconds) { return {seconds, seconds, seconds}; }
  bool is_range() const { return least != most; }
  Time operator+(double seconds) const {
    return {least + seconds, likely + seconds, most + seconds};
  }
};

// "55 ms", or a range such as "38-110 ms", rounded outwards to two digits.
std::string to_string(const Time& time);

}  // namespace piggy::boot
