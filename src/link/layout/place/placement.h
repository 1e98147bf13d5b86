// The output sections in their final order, each with its inputs in theirs, before any address is
// known: the script with its patterns expanded, INSERT carried out and the orphans added.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "link/input/inputs.h"
#include "link/layout/place/match.h"
#include "link/layout/place/traits.h"
#include "link/options/options.h"
#include "script/script.h"

namespace piggy::link {

// What one description took, or a run of orphans. Later passes may reorder `sections` and add to
// it; those that are not live are skipped.
struct InputList {
  const script::InputSections* description = nullptr;
  std::vector<SectionId> sections = {};
};

using PlacedCommand = std::variant<InputList, const script::Assignment*, const script::Assertion*,
                                   const script::Data*, const script::Fill*>;

// As a region: the section has an address, and takes no room in even the unnamed default region.
constexpr uint32_t kOutsideRegions = kNone - 1;

struct PlacedSection {
  std::string_view name;
  const script::OutputSection* statement = nullptr;  // none for an orphan
  const script::Overlay* overlay = nullptr;          // that it is a member of
  std::vector<PlacedCommand> commands = {};

  // Set this if the load image is not the section's own size, because it is compressed.
  std::optional<uint32_t> stored_size = {};

  std::optional<uint32_t> forced_address = {};  // by --section-start, or 0 for debug information
  uint32_t region = kNone;                      // in Script::regions; kNone is the default
  uint32_t load_region = kNone;
  const std::vector<script::Name>* segments = nullptr;

  // Without an input, a command or a mention in ADDR, it does not even have an address.
  bool exists = false;
  bool has_input = false;
  // These spare a pass over the inputs of the others.
  bool has_mergeable_input = false;
  bool has_linked_input = false;
  // GNU ld may put an orphan between the members of an overlay. For such an orphan, the member
  // that it would follow.
  uint32_t after_member = kNone;
  Traits traits = 0;
  elf::SectionType type = elf::SectionType::null;  // null: the traits decide
  uint32_t alignment = 1;                          // the largest of the inputs'

  bool is_first_member() const { return overlay && statement == &overlay->members.front(); }
  bool is_last_member() const { return overlay && statement == &overlay->members.back(); }
  // What the script gives as its address, or as that of its overlay.
  const script::Expression* written_address() const;
  const script::Expression* written_load_address() const;
  bool has_address() const {
    return forced_address || written_address() || (overlay && !is_first_member());
  }
  script::Location location() const { return statement ? statement->location : script::Location{}; }

  template <class Visit>
  void for_each_list(Visit visit) {
    for (PlacedCommand& command : commands) {
      if (auto* list = std::get_if<InputList>(&command)) visit(*list);
    }
  }
  template <class Visit>
  void for_each_list(Visit visit) const {
    for (const PlacedCommand& command : commands) {
      if (const auto* list = std::get_if<InputList>(&command)) visit(*list);
    }
  }
};

// A number is an index in Placement::sections.
using PlacedStatement = std::variant<uint32_t, const script::Assignment*, const script::Assertion*>;

// The names and aliases of a script's regions.
class RegionNames {
 public:
  RegionNames() = default;
  explicit RegionNames(const script::Script& script);

  // The index in Script::regions; kNone if there is none.
  uint32_t find(std::string_view name) const;

 private:
  std::unordered_map<std::string_view, uint32_t> indexes_;
};

struct Placement {
  const script::Script* script = nullptr;
  std::vector<PlacedSection> sections;
  std::vector<PlacedStatement> statements;
  std::vector<SectionId> orphans;
  RegionNames region_names;
};

struct Arranged {
  Placement placement;
  Edits edits;  // with --orphan-handling=discard, discard the orphans
};

Arranged place_sections(const script::Script& script, const Matches& matches, const Inputs& inputs,
                        const Options& options, Diagnostics& diagnostics);

}  // namespace piggy::link
