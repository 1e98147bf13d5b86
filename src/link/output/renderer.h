// The bytes of the output sections: their inputs, copied and relocated, and what the script adds.
#pragma once

#include <vector>

#include "link/arm/relocator.h"
#include "link/layout/maker.h"
#include "link/output/elf_file.h"

namespace piggy::link {

// Both ways append the relocations that are at fault to `faults`.
class Renderer {
 public:
  Renderer(const Addresses& addresses, const Made& made, const arm::Relocator& relocator,
           bool is_partial = false)
      : addresses_(addresses), made_(made), relocator_(relocator), is_partial_(is_partial) {}

  // Each section that has content, at its offset.
  void write_all(const OutputFile& file, unsigned threads, std::vector<Diagnostic>& faults) const;
  Bytes render(const OutputSection& section, std::vector<Diagnostic>& faults) const;

 private:
  void write_input(SectionId id, const OutputSection& output, std::span<uint8_t> room,
                   std::vector<Diagnostic>& faults) const;

  const Addresses& addresses_;
  const Made& made_;
  const arm::Relocator& relocator_;
  bool is_partial_;
};

}  // namespace piggy::link
