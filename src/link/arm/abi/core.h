// What the linker knows of the processor that a program is for.
#pragma once

namespace piggy::link::arm {

// The instructions that the linker may use itself.
struct Core {
  bool has_arm_state = true;
  bool has_blx = false;
  bool loads_change_state = false;  // LDR PC heeds the Thumb bit
  bool has_thumb2 = false;
  bool has_long_bl = false;  // Thumb's BL reaches 16 MiB, not 4
  bool has_movw = false;
  bool has_arm_nop = false;
  bool may_be_cortex_a8 = false;
  bool checks_landing_pads = false;  // an indirect branch must arrive at a BTI
};

// The kinds for which there is an overlay manager. `bti` is for Cortex-M programs that have landing
// pads for indirect branches.
enum class Cortex { v6m, v7m, v7em, bti, v7ar };

// The floating-point and vector registers that a program may use.
enum class Floats { none, d16, d32, mve };

}  // namespace piggy::link::arm
