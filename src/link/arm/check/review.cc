#include "link/arm/check/review.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "link/arm/abi/instructions.h"
#include "link/arm/check/labels.h"

namespace piggy::link::arm {
namespace {

// BTI, PACBTI or SG.
bool is_landing_pad(uint32_t code) {
  return code == 0xf3af800f || code == 0xf3af800d || code == 0xe97fe97f;
}

class Reviewer {
 public:
  Reviewer(const Addresses& addresses, const Made& made, const Core& core, const Options& options)
      : addresses_(addresses),
        made_(made),
        core_(core),
        options_(options),
        mappings_(addresses.inputs()) {}

  std::optional<Diagnostic> review(const BranchSite& site) {
    const Branch& branch = site.branch;
    const bool is_direct = branch.is_direct();
    if (!is_direct && !branch.may_use_veneer()) return std::nullopt;
    if (!site.target.is_function()) {
      const Content content = mappings_.content_at(addresses_, site.target, branch.destination());
      const bool thumb = is_direct ? branch.to_thumb() : branch.veneer_ends_in_thumb(content);
      if (content == (thumb ? Content::arm : Content::thumb)) return wrong_state(site, content);
      if (thumb && gnu_ld_may_arrive_in_arm_state(site)) {
        return note(site, "arrives in Thumb state, where GNU ld may arrive in ARM state",
                    "to link it with both, mark the destination with .thumb_func or .thumb_set");
      }
    }
    if (is_direct) return std::nullopt;
    if (branch.displacement() != 0 && site.target.type != elf::SymbolType::section) {
      return note(site, "has an offset, which GNU ld would add to the address of its veneer",
                  "to link it with both, give the destination a symbol of its own");
    }
    if (core_.checks_landing_pads && lacks_landing_pad(site)) {
      return note(site, "goes through a veneer and finds no BTI, so it faults if BTI is enabled",
                  "build the destination with -mbranch-protection=bti");
    }
    return std::nullopt;
  }

 private:
  std::string place_of(const BranchSite& site) const {
    return describe(addresses_.inputs(), site.section,
                    site.branch.address() - addresses_.of_section(site.section));
  }

  Diagnostic note(const BranchSite& site, std::string_view fact, std::string help) const {
    return {Severity::note,
            fmt::format("{}: the branch to {} {}", place_of(site),
                        demangled(addresses_.name_of(site.symbol)), fact),
            {},
            std::move(help)};
  }

  Diagnostic wrong_state(const BranchSite& site, Content content) const {
    const Inputs& inputs = addresses_.inputs();
    const SectionId home = addresses_.section_at(site.target, site.branch.destination());
    const std::string name =
        site.target.type == elf::SymbolType::section
            ? describe(inputs, home, site.branch.destination() - addresses_.of_section(home))
            : addresses_.name_of(site.symbol);
    Diagnostic warning =
        unmarked_label(Severity::warning, name, content, inputs.files[inputs.sections[home].file],
                       place_of(site) + " calls it in the wrong state");
    if (site.target.type == elf::SymbolType::section) {
      warning.help = "give the label that is there a type: .type NAME, %function";
    } else if (site.target.section == kNone) {
      warning.help = fmt::format("in the script, assign {} from the symbol of a function", name);
    }
    return warning;
  }

  // It goes by the lowest bit of the address only in a veneer that loads the PC.
  bool gnu_ld_may_arrive_in_arm_state(const BranchSite& site) const {
    const Branch& branch = site.branch;
    if (site.target.status == Target::Status::undefined) return false;
    if (site.target.type == elf::SymbolType::section) return !branch.from_thumb();
    if (!core_.has_arm_state && site.target.is_bare_address) return false;
    if (branch.reaches(branch.destination())) {
      return core_.has_arm_state && branch.may_use_veneer() &&
             (site.target.is_bare_address ||
              (!branch.is_to_label() && !branch.is_written_to_thumb()));
    }
    return site.target.value() % 2 == 0 || !core_.has_arm_state || !core_.loads_change_state ||
           options_.pic_veneers;
  }

  bool lacks_landing_pad(const BranchSite& site) const {
    const SectionId home = addresses_.section_at(site.target, site.branch.destination());
    if (home == kNone) return false;
    const ByteView code = made_.content_of(addresses_.inputs(), home);
    const uint64_t offset = site.branch.destination() - addresses_.of_section(home);
    return offset + 4 > code.size() || !is_landing_pad(load_thumb32(code.data() + offset));
  }

  const Addresses& addresses_;
  const Made& made_;
  const Core& core_;
  const Options& options_;
  Mappings mappings_;
};

}  // namespace

void review_branches(std::span<const BranchSite> unusual, const Addresses& addresses,
                     const Made& made, const Core& core, const Options& options,
                     Diagnostics& diagnostics) {
  Reviewer reviewer(addresses, made, core, options);
  // Notes may not crowd out warnings.
  std::map<Severity, std::set<SymbolRef>> reported;
  for (const BranchSite& site : unusual) {
    std::optional<Diagnostic> found = reviewer.review(site);
    if (!found) continue;
    std::set<SymbolRef>& symbols = reported[found->severity];
    if (symbols.size() < kMostReports &&
        symbols.insert(addresses.identity_of(site.symbol)).second) {
      diagnostics.add(std::move(*found));
    }
  }
}

}  // namespace piggy::link::arm
