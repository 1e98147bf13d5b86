// -pie, for a program that moves itself: tables of the words to which it must add the distance.
//
// The entries for the input sections of one name form the section .relNAME, as with GNU ld, so that
// a script can set some apart. Nothing is imported or exported, so every entry is R_ARM_RELATIVE,
// and the dynamic symbol table is empty.
#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "link/arm/got.h"

namespace piggy::link::arm {

class MovingTables : public Maker {
 public:
  MovingTables(const Got& got, const Options& options) : got_(got), options_(options) {}

  // Call it before sections are matched, and after the GOT is added.
  Edits create(const Inputs& inputs, SymbolTable& symbols);
  Edits drop_unused(const Inputs& inputs) const;

  Changes resize(const View& view, Diagnostics& diagnostics) override;
  void write(const View& view, Made& made) const override;

  // Reports the references that moving would break.
  void check(const Addresses& addresses, Diagnostics& diagnostics) const;

 private:
  struct Word {
    SectionId section = kNone;
    uint32_t offset = 0;
    SymbolRef symbol;
  };

  bool is_moved(const Relocation& relocation) const;
  // The names of the live sections that may have such words.
  std::vector<std::string_view> holders(const Inputs& inputs) const;
  Bytes dynamic_section(const Addresses& addresses) const;

  const Got& got_;
  Options options_;
  std::deque<std::string> names_;
  std::unordered_map<std::string_view, SectionId> table_for_;  // by the name of the holders
  std::map<SectionId, std::vector<Word>> words_;               // by table
  SectionId first_ = kNone;  // of .dynsym, .dynstr, .hash and .dynamic
};

}  // namespace piggy::link::arm
