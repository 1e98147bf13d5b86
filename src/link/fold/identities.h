// Which sections must keep an address of their own, because the program may compare it.
//
// A branch does not show its destination's address to anyone; any other reference may. clang lists
// the symbols for which that matters, in .llvm_addrsig. GCC does not, so there every such reference
// counts but those of vtables and unwind tables, whose entries only the language itself uses.
#pragma once

#include "link/input/referent.h"
#include "link/options/options.h"

namespace piggy::link {

class Identities {
 public:
  Identities(const Inputs& inputs, const SymbolTable& symbols, Folding folding);

  bool must_stay_apart(SectionId id) const { return stays_apart_[id]; }
  // Whether this reference from the section may let the program see the address.
  bool shows_address(SectionId from, const Relocation& relocation, const Referent& referent) const;

 private:
  void read_list(FileId id, const SymbolTable& symbols);

  const Inputs& inputs_;
  std::vector<bool> stays_apart_;
  std::vector<std::vector<SectionId>> listed_;  // by file, sorted
};

}  // namespace piggy::link
