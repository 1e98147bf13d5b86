// The table that the manager reads, and the room for its state.
#pragma once

#include "link/overlay/analysis/members.h"
#include "link/overlay/packing/packer.h"

namespace piggy::link::overlay {

// What the table says beyond its rows.
struct TableParts {
  bool automatic = false;
  bool counters = false;
  bool checksums = false;
};

// Gives each overlay's row the symbol __piggy_overlay_row_NAME, and notes those that the program
// names.
void name_rows(Members& members, const Runtime& runtime, const std::vector<bool>& is_used,
               SymbolTable& symbols, Diagnostics& diagnostics);

// Gives the table and the state their sizes, and their symbols too.
Edits size_table(const Members& members, const TableParts& parts, const Runtime& runtime,
                 SymbolTable& symbols);

class TableSection : public Maker {
 public:
  TableSection(const Members& members, const TableParts& parts, const Runtime& runtime,
               const Packer& packer)
      : members_(members), parts_(parts), runtime_(runtime), packer_(packer) {}

  std::vector<OutputId> reads(Step step, const Layout& layout) const override;
  void write(const View& view, Made& made) const override;

 private:
  abi::OverlayRow row_for(const Member& member, const OutputSection& section) const;
  std::vector<abi::OverlayRow> rows(const View& view) const;

  const Members& members_;
  const TableParts& parts_;
  const Runtime& runtime_;
  const Packer& packer_;
};

}  // namespace piggy::link::overlay
