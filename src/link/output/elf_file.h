// The ELF file. The layout has placed the headers and the sections; after them come the tables of
// groups and relocations (with -r or --emit-relocs), symbols, names and sections.
#pragma once

#include "link/layout/maker.h"
#include "link/output/header_table.h"

namespace piggy::link {

struct HeaderValues {
  uint32_t entry = 0;
  uint32_t flags = 0;
};

// Everything but the contents of the layout's sections.
OutputFile write_tables(const Addresses& addresses, const std::vector<MadeSymbol>& made,
                        HeaderValues header, const Options& options);

}  // namespace piggy::link
