// The static linker for little-endian 32-bit ARM.
#pragma once

#include <optional>
#include <string>

#include "link/map/map.h"
#include "link/phases.h"

namespace piggy::link {

struct Program : LaidOut {
  // These are in link.cc, or each caller would compile those of every part of a link.
  Program();
  explicit Program(LaidOut&& laid_out);
  Program(Program&&) noexcept;
  Program& operator=(Program&&) noexcept;
  ~Program();

  // The ELF file. There is none if an error was added to the diagnostics.
  std::optional<FileContent> file;

  // For the maps and the traces. `output` is the name of the linked file.
  MapSubject subject(std::string output, bool demangle = true) const {
    return {inputs, symbols,  redirections,      placement,
            layout, overlays, std::move(output), demangle};
  }
};

// Faults that leave a layout to look at, such as undefined symbols or a full region, are added to
// the diagnostics. The others are thrown. Without a compiler, no plug-in is loaded.
Program link(const Options& options, const FileReader& read, Diagnostics& diagnostics,
             lto::Compiler* compiler = nullptr);

}  // namespace piggy::link
