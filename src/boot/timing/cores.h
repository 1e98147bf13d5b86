// The cores that boards have, and how fast each unpacks.
#pragma once

#include <span>
#include <string_view>

#include "abi/cpu.h"
#include "boot/timing/cycle_model.h"

namespace piggy::boot {

struct Core {
  enum Feature : unsigned { runs_arm32_kernels = 1, has_lpae = 2, has_16k_pages = 4 };
  // How the core comes to ignore its data cache though the MMU is on.
  enum class Trap { none, needs_smp_bit, needs_write_back };

  std::string_view name;  // as an option takes it
  abi::Cpu architecture;
  uint32_t midr;  // of a usual revision
  unsigned features;
  unsigned usual_mhz;
  const CycleModel* model;     // the nearest
  double pace;                 // its own cycles for each of the model's that is not a wait for RAM
  double line_nanoseconds;     // for a scattered line from RAM; other lines are in proportion
  bool is_calibrated = false;  // against published times; otherwise its speed is assumed
  Trap trap = Trap::none;
};

std::span<const Core> all_cores();

// Null if there is none of that name.
const Core* core_named(std::string_view name);

// The core to assume for a kernel when the user names none.
const Core& usual_core(abi::Cpu kernel);

}  // namespace piggy::boot
