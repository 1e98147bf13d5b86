// The secure gateways of ARMv8-M's TrustZone (CMSE).
//
// Non-secure code may enter the secure world only at an SG instruction, in memory that is set apart
// for those. A compiler gives each entry function two names, `f` and `__acle_se_f`. The linker
// makes a gateway, `sg; b.w __acle_se_f`, and calls that `f` in the symbol table; secure code
// still calls the function itself. An import library tells the non-secure link where the gateways
// are, and the next secure link where they must stay.
#pragma once

#include "link/input/load.h"
#include "link/layout/addresses.h"

namespace piggy::link::arm {

struct Gateways {
  SectionId section = kNone;        // kNone if none is made
  std::optional<uint32_t> address;  // that the earlier import library gives the section
  std::vector<SymbolId> functions;  // each entry function by its second name
};

// The object that holds them, if the program has entry functions. Give it to the loader.
struct GatewayPlan {
  std::optional<Object> object;
  Gateways gateways;
};
GatewayPlan plan_gateways(const Objects& objects, const link::Options& options,
                          const FileReader& read, Diagnostics& diagnostics);

// The symbols as the output shows them: each function's first name means its gateway.
SymbolTable with_gateways(SymbolTable symbols, const Gateways& gateways, const Inputs& inputs);

void check_gateways(const Gateways& gateways, const Addresses& addresses,
                    const Placement& placement, Diagnostics& diagnostics);

}  // namespace piggy::link::arm
