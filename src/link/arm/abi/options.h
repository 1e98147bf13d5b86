// The options of a link that only ARM has.
#pragma once

#include <cstdint>
#include <optional>

namespace piggy::link::arm {

enum class Target2 : uint8_t { relative, absolute, got_relative };

// Which loads of several words to split, for erratum 629360 of the STM32L4xx.
enum class LoadFix : uint8_t { none, long_ones, all };

struct Options {
  bool pic_veneers = false;
  bool use_blx = false;
  bool fix_arm1176 = true;            // no BLX on a core that may be an ARM1176
  std::optional<bool> fix_cortex_a8;  // by default, if the core may be one
  LoadFix fix_stm32l4xx = LoadFix::none;
  bool fix_v4bx = false;
  bool merge_exidx = true;
  bool target1_is_relative = false;
  Target2 target2 = Target2::relative;
  bool warn_mismatch = true;
  bool warn_enum_size = true;
  bool warn_wchar_size = true;
};

}  // namespace piggy::link::arm
