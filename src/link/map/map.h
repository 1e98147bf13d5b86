// The reports of a link. They need only the layout, so a link that fails its checks still has them.
#pragma once

#include <string>

#include "link/input/inputs.h"
#include "link/input/redirections.h"
#include "link/input/symbols.h"
#include "link/layout/layout.h"
#include "link/overlay/summary.h"

namespace piggy::link {

struct MapSubject {
  const Inputs& inputs;
  const SymbolTable& symbols;
  const Redirections& redirections;
  const Placement& placement;
  const Layout& layout;
  const overlay::Summary& overlays;
  std::string output;  // the name of the linked file
  bool demangle = true;

  // Safe for a terminal.
  std::string name_of(SymbolId symbol) const;
};

// These three have GNU ld's formats, which other programs read.
std::string text_map(const MapSubject& subject);
std::string cross_references(const MapSubject& subject);
std::string memory_usage(const Layout& layout);

// One page that needs no other file, with load and run addresses side by side.
std::string html_map(const MapSubject& subject);

}  // namespace piggy::link
