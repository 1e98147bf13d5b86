// The program that is being split, as a first layout has it.
#pragma once

#include "link/arm/abi/core.h"
#include "link/layout/addresses.h"
#include "link/options/options.h"
#include "link/overlay/analysis/graph.h"
#include "link/overlay/runtime/runtime.h"

namespace piggy::link::overlay {

struct Subject {
  const link::Options& options;
  const Addresses& addresses;
  const Placement& placement;
  const Runtime& runtime;
  const arm::Core& core;
  const Graph& graph;
  const OutputSection& section;  // the one to split
  FunctionId entry;              // kNone if it is unknown

  const Inputs& inputs() const { return addresses.inputs(); }
  const SymbolTable& symbols() const { return addresses.symbols(); }
  const Layout& layout() const { return addresses.layout(); }
  bool holds(SectionId id) const {
    const OutputId output = layout().inputs[id].output;
    return output != kNone && &layout().sections[output] == &section;
  }
  bool holds_entry() const { return entry != kNone && holds(entry_section()); }
  // These need an entry.
  SectionId entry_section() const { return graph.functions[entry].section; }
  const OutputSection& entry_output() const {
    return layout().sections[layout().inputs[entry_section()].output];
  }
};

}  // namespace piggy::link::overlay
