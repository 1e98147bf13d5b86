// An import library: an object that has only the addresses of a program's symbols.
#pragma once

#include "link/layout/addresses.h"

namespace piggy::link {

// Of the global symbols or, with --cmse-implib, of the secure gateways.
Bytes import_library(const Addresses& addresses, const Options& options);

}  // namespace piggy::link
