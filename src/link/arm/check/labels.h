// Assembly labels without `.type NAME, %function`.
//
// Only a function's symbol says whether its code is ARM or Thumb. A plain label's address lacks the
// Thumb bit and a call to it never changes state, so the link succeeds and the program faults.
//
// Such an address is often meant, though: as the bound of a range, or as the place at which an
// exception frame resumes. So the code round the label, and the words round the address, decide.
#pragma once

#include "base/error.h"
#include "link/arm/abi/core.h"
#include "link/arm/mappings.h"
#include "link/input/symbols.h"

namespace piggy::link::arm {

// What is said of any such label, with the `effect` of one use.
Diagnostic unmarked_label(Severity severity, std::string_view name, Content content,
                          const ObjectFile& home, std::string effect);

// On a Cortex-M, warns of what looks like a pointer to a function and lacks the Thumb bit.
void check_labels(const Inputs& inputs, const SymbolTable& symbols, const Core& core,
                  unsigned threads, Diagnostics& diagnostics);

}  // namespace piggy::link::arm
