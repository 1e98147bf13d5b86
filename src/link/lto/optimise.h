// Link-time optimisation: objects that hold a compiler's intermediate code are compiled together.
//
// The link is first made with stand-ins, which have only symbols. That shows which archive members
// are wanted, which definitions win, and which of those anything else needs. The compiler's objects
// then take the place of the first stand-in, and the symbols are resolved anew.
//
// The compiler may call functions that nothing named before, such as memcpy. If it has itself
// thrown one away by then, or an archive has one only as intermediate code, it runs again.
#pragma once

#include "link/input/load.h"
#include "link/lto/compiler.h"

namespace piggy::link::lto {

// A stand-in, or else the object, to be linked by its machine code. `compiler` may be null.
Object admit(Object object, const script::Script& script, const Options& options,
             Compiler* compiler);

// Replaces the stand-ins. `diagnostics` are the loader's, which were `at_first` before it started.
void optimise(Loader& loader, const Options& options, Compiler* compiler,
              const Diagnostics& at_first, Diagnostics& diagnostics);

}  // namespace piggy::link::lto
