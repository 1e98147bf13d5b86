// The states of a link. Each phase takes the last one's value, and returns it with its own part.
//
//   Loaded → Live → Placed → LaidOut → the file
//
// Only the phases see these. A pass within one is given what it reads, and returns what it finds.
#pragma once

#include <memory>
#include <optional>

#include "link/arm/attributes.h"
#include "link/arm/gateways.h"
#include "link/input/load.h"
#include "link/lto/compiler.h"
#include "link/makers.h"
#include "link/overlay/split/split.h"

namespace piggy::link {

// Every section is there, and every global symbol has its definition.
struct Loaded : Objects {
  arm::MergedAttributes attributes = {};
  std::optional<overlay::Runtime> runtime = {};
  std::vector<overlay::Profile> profiles = {};
  arm::Gateways gateways = {};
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
  std::vector<uint64_t> used_after_spilling = {};  // by region

  Addresses addresses() const { return addresses_under(layout); }
  Addresses addresses_under(const Layout& other) const {
    return {inputs, symbols, merged, redirections, other};
  }
};

// Room that is left free for what the linker adds only after it has decided where sections go.
struct Margins {
  uint32_t of_split = 0;
  std::vector<uint64_t> of_regions = {};
};

Loaded load(const Options& options, const FileReader& read, lto::Compiler* compiler,
            Diagnostics& diagnostics);
Live keep_live(Loaded loaded, const Options& options, Diagnostics& diagnostics);
Placed place(Live live, const Options& options, Diagnostics& diagnostics);
LaidOut lay_out(Placed placed, const Options& options, const Margins& margins,
                Diagnostics& diagnostics);
FileContent write_program(const LaidOut& program, const Options& options, Diagnostics& diagnostics);

}  // namespace piggy::link
