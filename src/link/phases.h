// The states of a link. Each phase takes the last one's value, and returns it with its own part.
//
//   Loaded → Live → Placed → LaidOut → the file
//
// Only the phases see these. A pass within one is given what it reads, and returns what it finds.
#pragma once

#include <memory>
#include <optional>

#include "link/arm/attributes.h"
#include "link/input/load.h"
#include "link/makers.h"
#include "link/overlay/split/split.h"

namespace piggy::link {

// Every section is there, and every global symbol has its definition.
struct Loaded : Objects {
  arm::MergedAttributes attributes = {};
  std::optional<overlay::Runtime> runtime = {};
  std::vector<overlay::Profile> profiles = {};
  std::unique_ptr<Makers> makers = {};
  SectionId build_id = kNone;
  SectionId comment_probe = kNone;
};

// What the script discards, and what nothing uses, is gone.
struct Live : Loaded {
  Matches matches = {};
  ScriptSymbols script_symbols = {};
  bool names_the_linker = false;  // in .comment
};

// Each section that stays has its turn in an output section, and strings are merged.
struct Placed : Live {
  Placement placement = {};
  MergedSections merged = {};
};

// Every size and every address is final.
struct LaidOut : Placed {
  std::unique_ptr<overlay::Split> split = {};
  Redirections redirections = {};
  Layout layout = {};
  overlay::Summary overlays = {};

  Addresses addresses() const { return addresses_under(layout); }
  Addresses addresses_under(const Layout& other) const {
    return {inputs, symbols, merged, redirections, other};
  }
};

Loaded load(const Options& options, const FileReader& read, Diagnostics& diagnostics);
Live keep_live(Loaded loaded, const Options& options, Diagnostics& diagnostics);
Placed place(Live live, const Options& options, Diagnostics& diagnostics);
// A section that is split leaves `spare` bytes of its RAM unused.
LaidOut lay_out(Placed placed, const Options& options, uint32_t spare, Diagnostics& diagnostics);
FileContent write_program(const LaidOut& program, const Options& options, Diagnostics& diagnostics);

}  // namespace piggy::link
