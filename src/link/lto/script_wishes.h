// What a script says of files and sections, which a compiler does not know and would lose.
#pragma once

#include "link/input/inputs.h"
#include "script/script.h"

namespace piggy::link::lto {

// A description that takes sections of this file, or leaves them out, by the name of the file.
struct Naming {
  const script::InputSections* description = nullptr;
  const script::OutputSection* output = nullptr;
};
std::optional<Naming> find_naming(const script::Script& script, const InputFile& file);

// The patterns of a script's KEEP commands that apply to any file.
class KeptSections {
 public:
  explicit KeptSections(const script::Script& script);

  bool contains(std::string_view section) const;
  // Whether the intermediate code may put something in one. It errs towards yes.
  bool may_be_used_by(const InputFile& file) const;

 private:
  std::vector<const script::Pattern*> patterns_;
};

}  // namespace piggy::link::lto
