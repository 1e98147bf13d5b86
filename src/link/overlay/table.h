// The table that the manager reads, and the room for its state.
#pragma once

#include "link/overlay/analysis/members.h"
#include "link/overlay/runtime.h"

namespace piggy::link::overlay {

// What the table says beyond its rows.
struct TableParts {
  uint16_t depth = 0;  // 0 without automatic calls
  bool counters = false;
  bool checksums = false;
  abi::OverlayCodec codec = abi::OverlayCodec::none;
};

// Gives each overlay's row the symbol __piggy_overlay_row_NAME, and notes those that the program
// names.
void name_rows(Members& members, const Runtime& runtime, const Inputs& inputs, SymbolTable& symbols,
               Diagnostics& diagnostics);

void size_table(const Members& members, const TableParts& parts, const Runtime& runtime,
                Inputs& inputs, SymbolTable& symbols);

void write_table(const Members& members, const TableParts& parts, const Runtime& runtime,
                 const Layout& layout, const SymbolTable& symbols, const Render& render,
                 Inputs& inputs);

inline uint32_t context_size(uint32_t depth) {
  return sizeof(abi::OverlayContext) + depth * sizeof(abi::OverlayFrame);
}

}  // namespace piggy::link::overlay
