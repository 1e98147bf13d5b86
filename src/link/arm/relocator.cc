#include "link/arm/relocator.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "link/arm/abi/instructions.h"

namespace piggy::link::arm {
namespace {

// ARMv4 has no BX, and without Thumb a move to the PC does the same.
void replace_bx(uint8_t* place) {
  const uint32_t code = load32(place);
  if ((code & 0x0ffffff0) == 0x012fff10) store32(place, (code & 0xf000000f) | 0x01a0f000);
}

bool is_thread_local(Formula formula) {
  return formula == Formula::tls_offset || formula == Formula::tls_local_exec ||
         formula == Formula::tls_initial_exec || formula == Formula::tls_dynamic;
}

}  // namespace

struct Relocator::Site {
  SectionId id;
  const InputSection& section;
  const Relocation& relocation;
  const RelocationType& type;
  uint8_t* place;
  uint32_t address;
  std::vector<Diagnostic>& errors;
};

Relocator::Relocator(const Addresses& addresses, const Core& core, const Got& got,
                     const Veneers& veneers, const Options& options)
    : addresses_(addresses), core_(core), got_(got), veneers_(veneers), options_(options) {
  const auto& sections = addresses.layout().sections;
  const auto data = std::find_if(sections.begin(), sections.end(), [](const OutputSection& each) {
    return each.takes_memory() && (each.flags & elf::kSectionWrite) != 0 &&
           (each.type == elf::SectionType::progbits || !each.has_content());
  });
  if (data != sections.end()) static_base_ = data->address;
}

void Relocator::relocate(SectionId id, uint8_t* copy, std::vector<Diagnostic>& errors) const {
  const InputSection& section = addresses_.inputs().sections[id];
  const uint32_t start = addresses_.of_section(id);
  for (const Relocation relocation : addresses_.relocations_of(id)) {
    apply({id, section, relocation, relocation_type(relocation.type), copy + relocation.offset,
           start + relocation.offset, errors});
  }
}

void Relocator::carry(SectionId id, uint8_t* copy, std::vector<Diagnostic>& errors) const {
  const InputSection& section = addresses_.inputs().sections[id];
  for (const Relocation relocation : addresses_.relocations_of(id)) {
    const RelocationType& type = relocation_type(relocation.type);
    if (type.formula == Formula::none || type.formula == Formula::v4bx) continue;
    const Site site{id, section, relocation, type, copy + relocation.offset, 0, errors};
    const Target target = addresses_.of(relocation.symbol);
    if (target.status == Target::Status::gone) {
      refer_to_gone(site, target);
      continue;
    }
    uint32_t addend = relocation.addend;
    if (target.output != kNone && addresses_.stands_for_a_section(relocation.symbol)) {
      addend += target.value() - addresses_.layout().sections[target.output].address;
    }
    if (static_cast<int32_t>(addend) != read_addend(type, site.place) &&
        !write_addend(type, site.place, static_cast<int32_t>(addend))) {
      fail(site,
           fmt::format(
               "has an offset of {:#x} in the joined section, which its instruction cannot hold",
               addend),
           "refer to a global symbol, or keep the section apart with --unique");
    }
  }
}

void Relocator::apply(const Site& site) const {
  const Formula formula = formula_of(site.type, options_);
  if (formula == Formula::none) return;
  if (formula == Formula::v4bx) return options_.fix_v4bx ? replace_bx(site.place) : void();

  const Target target = addresses_.of(site.relocation.symbol, site.relocation.addend);
  if (target.status == Target::Status::gone) return refer_to_gone(site, target);
  if (formula == Formula::branch) return apply_branch(site, target);
  if (target.section != kNone && site.section.is_allocated() &&
      formula != Formula::tls_local_dynamic &&
      is_thread_local(formula) != addresses_.inputs().sections[target.section].is_thread_local()) {
    return fail(site, "disagrees with the definition on whether it is thread-local",
                "declare it as it is defined",
                {"defined in " + describe(addresses_.inputs(), target.section)});
  }

  const uint32_t value = evaluate(site, formula, target);
  if (!write_field(site.type, site.place, value)) {
    fail(site, fmt::format("does not fit {}", site.type.name),
         "place the two closer together, or load the address from a literal word",
         {fmt::format("the place is at {:#010x} and the symbol at {:#010x}, which gives {:#x}",
                      site.address, target.address, static_cast<int32_t>(value))});
  }
}

uint32_t Relocator::evaluate(const Site& site, Formula formula, const Target& target) const {
  const int32_t addend = site.relocation.addend;
  const uint32_t plain = target.address + addend;
  const uint32_t value = plain | (target.thumb ? 1 : 0);
  const auto entry = [&] {
    return got_.entry_address(addresses_, formula, site.relocation.symbol) + addend;
  };
  switch (formula) {
    case Formula::absolute: return value;
    case Formula::relative: return value - site.address;
    case Formula::plain_absolute: return plain;
    case Formula::plain_relative: return plain - site.address;
    case Formula::aligned_relative:
      return (site.type.field == Field::thumb_add ? value : plain) - (site.address & ~3U);
    case Formula::static_base: return value - static_base_;
    case Formula::tls_offset: return plain - addresses_.tls_start();
    case Formula::tls_local_exec: return plain - addresses_.thread_pointer();
    case Formula::got_origin: return got_.origin(addresses_) + addend;
    case Formula::to_got_origin: return got_.origin(addresses_) + addend - site.address;
    case Formula::from_got_origin: return value - got_.origin(addresses_);
    case Formula::entry_absolute: return entry();
    case Formula::entry_offset: return entry() - got_.origin(addresses_);
    default: return entry() - site.address;
  }
}

void Relocator::apply_branch(const Site& site, const Target& target) const {
  Branch branch(site.relocation, site.place, site.address, core_);
  branch.aim_at(target);
  if (branch.vanishes()) return branch.write_nothing(site.place);
  const bool is_aligned = branch.to_thumb() || branch.destination() % 4 == 0;
  if (!branch.is_direct() && branch.may_use_veneer() && site.section.is_allocated() && is_aligned) {
    if (const auto veneer = veneers_.find(addresses_, site.id, site.relocation.symbol, branch)) {
      branch.aim_at_veneer(*veneer);
    }
  }
  if (branch.is_direct() && is_aligned) return branch.write(site.place);

  const std::string places =
      fmt::format("the branch is at {:#010x} and its destination at {:#010x}", site.address,
                  branch.destination());
  if (branch.from_thumb() && !branch.to_thumb() && !core_.has_arm_state) {
    fail(site, "calls ARM code, which a Cortex-M cannot run",
         "compile it with -mthumb, and give -mcpu when linking so that gcc picks Thumb libraries");
  } else if (!is_aligned) {
    fail(site, "branches to ARM code that is not aligned",
         "put .balign 4 before it or, if it is Thumb code, mark it as a function", {places});
  } else if (branch.may_use_veneer()) {
    fail(site,
         fmt::format("is more than {} from any place for a veneer", human_size(branch.reach())),
         "split the section, or compile it with -ffunction-sections or -mlong-calls", {places});
  } else {
    fail(site,
         fmt::format("is a 16-bit branch, which reaches {} and cannot change to ARM state",
                     human_size(branch.reach())),
         "use b.w or bl", {places});
  }
}

// Debug information and .eh_frame go on describing functions that were left out.
void Relocator::refer_to_gone(const Site& site, const Target& target) const {
  const std::string_view name = site.section.name;
  if (!site.section.is_allocated() || name == ".eh_frame") {
    // A pair of zeros would end these lists.
    write_field(site.type, site.place, name == ".debug_ranges" || name == ".debug_loc" ? 1 : 0);
    return;
  }
  const Inputs& inputs = addresses_.inputs();
  const bool duplicate = inputs.sections[target.section].fate == Fate::duplicate;
  fail(site, "is to a section that is not in the program",
       duplicate ? "refer to a COMDAT group only by its global symbols"
                 : "take that section out of /DISCARD/, or discard this one too",
       {fmt::format("{} {}", describe(inputs, target.section),
                    duplicate ? "gave way to another file's copy" : "is discarded")});
}

void Relocator::fail(const Site& site, const std::string& problem, std::string help,
                     std::vector<std::string> details) const {
  if (site.errors.size() > kMostReports) return;
  site.errors.push_back(
      {Severity::error,
       fmt::format("{}: the reference to {} {}",
                   describe(addresses_.inputs(), site.id, site.relocation.offset),
                   demangled(addresses_.name_of(site.relocation.symbol)), problem),
       std::move(details), std::move(help)});
}

}  // namespace piggy::link::arm
