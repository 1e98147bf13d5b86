// TrustZone's entry functions (CMSE) need gateways, which piggy does not make.
#pragma once

#include "link/input/symbols.h"

namespace piggy::link::arm {

void refuse_secure_entries(const Inputs& inputs, const SymbolTable& symbols);

}  // namespace piggy::link::arm
