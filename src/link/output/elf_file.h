// The ELF file. The layout has placed the headers and the sections; after them come the tables of
// relocations (with --emit-relocs), symbols, names and sections.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "link/layout/addresses.h"
#include "link/output/symbol_table_writer.h"

namespace piggy::link {

// Starts as zeros, whose pages cost nothing until some thread writes them.
class OutputFile {
 public:
  explicit OutputFile(size_t size);

  std::span<uint8_t> bytes() const { return {memory_.get(), size_}; }
  FileContent content() const { return {memory_, {memory_.get(), size_}}; }

 private:
  std::shared_ptr<uint8_t> memory_;
  size_t size_;
};

struct HeaderValues {
  uint32_t entry = 0;
  uint32_t flags = 0;
};

// Everything but the contents of the layout's sections.
OutputFile write_tables(const Addresses& addresses, const std::vector<MadeSymbol>& made,
                        HeaderValues header, const Options& options);

}  // namespace piggy::link
