// Build attributes on which the objects of one program must agree.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/error.h"
#include "elf/attributes.h"
#include "link/arm/abi/options.h"
#include "link/input/inputs.h"

namespace piggy::link::arm {

// Values of Tag_ABI_VFP_args, Tag_ABI_enum_size and Tag_ABI_PCS_R9_use.
constexpr uint64_t kArgumentsInVfp = 1;
constexpr uint64_t kEitherWay = 3;

// Reports each kind of conflict once, with an object from each side.
class Conflicts {
 public:
  Conflicts(const Options& options, Diagnostics& diagnostics)
      : options_(options), diagnostics_(diagnostics) {}

  void add(const ObjectFile& file, const elf::Attributes& attributes);
  void add_unknown(const ObjectFile& file, elf::Tag tag);

 private:
  void report(elf::Tag tag, Diagnostic diagnostic);

  const Options& options_;
  Diagnostics& diagnostics_;
  // The first object with each value of each tag.
  std::map<elf::Tag, std::map<uint64_t, const ObjectFile*>> firsts_;
  std::set<elf::Tag> reported_;
  std::optional<uint64_t> arch_;  // that has the instructions of all so far
};

}  // namespace piggy::link::arm
