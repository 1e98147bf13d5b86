// The static linker for little-endian 32-bit ARM.
#pragma once

#include <memory>
#include <optional>

#include "base/error.h"
#include "base/file.h"
#include "link/input/files.h"
#include "link/input/inputs.h"
#include "link/input/symbols.h"
#include "link/layout/layout.h"
#include "link/layout/place/merge.h"
#include "link/options/options.h"
#include "link/overlay/summary.h"
#include "script/script.h"

namespace piggy::link {

// The result of a link, and all that a map needs. Addresses (addresses.h) gives symbols' values.
struct Program {
  std::unique_ptr<script::Script> script = std::make_unique<script::Script>();
  Inputs inputs;
  SymbolTable symbols;
  Placement placement;
  MergedSections merged;
  Layout layout;
  overlay::Summary overlays;
  // The ELF file. There is none if an error was added to the diagnostics.
  std::optional<FileContent> file;
};

// Faults that leave a layout to look at, such as undefined symbols or a full region, are added to
// the diagnostics. The others are thrown.
Program link(const Options& options, const FileReader& read, Diagnostics& diagnostics);

}  // namespace piggy::link
