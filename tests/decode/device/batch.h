// What the host and the runner exchange. The file "trials" holds a Request and its stream for each
// trial; the file "results" holds a Reply and its output for each trial that came to an end.
#pragma once

#include <stdint.h>

namespace piggy::test::batch {

struct Request {
  uint32_t in_size;
  uint32_t capacity;
  uint32_t at_end;
  uint32_t in_gap;
  uint32_t out_gap;
  uint32_t heartbeat;
  uint32_t lead;
};

enum class Offence : uint32_t {
  none,
  wrote_outside,
  changed_input,
  overstated_size,
  deep_stack,
  lost_register,
};

struct Reply {
  uint32_t status;
  uint32_t out_size;
  uint32_t beats;
  Offence offence;
};

constexpr uint32_t kMaxBufferSize = 64 << 20;  // the size of each arena in program.ld

}  // namespace piggy::test::batch
