// A decoder that breaks the rule which its first byte names, to show that the runner sees it.
#pragma once

#include "decode/decode.h"

namespace piggy::decode::faulty {

constexpr size_t kWorkspaceSize = 64;

[[gnu::noinline]] inline void use_much_stack() {
  [[maybe_unused]] volatile uint8_t frame[2100];
  for (volatile uint8_t& byte : frame) byte = 0;
}

inline Result decode(const Job& job) {
  volatile uint8_t* const in = const_cast<uint8_t*>(job.in);
  volatile uint8_t* const out = job.out;
  switch (in[0]) {
    case '>': out[0] = in[job.in_size]; break;
    case '<': out[0] = in[-1]; break;
    case 'o': out[-1] = 0; break;
    case 'w': static_cast<volatile uint8_t*>(job.workspace)[kWorkspaceSize] = 0; break;
    case 'i': in[0] = 0; break;
    case 's': use_much_stack(); break;
    case 'u': out[0] = *reinterpret_cast<const volatile uint32_t*>(job.in); break;
    case 'z': return {Status::ok, job.out_capacity + 1};
    default: break;
  }
  return {Status::ok, 0};
}

}  // namespace piggy::decode::faulty
