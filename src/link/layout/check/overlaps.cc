// Sections may share run addresses on purpose: that is what an overlay is, with or without the
// keyword. GNU ld stops checking the whole program once any two start at one address. Here each
// overlap must be one that the script asks for.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "link/layout/check/checks.h"

namespace piggy::link {
namespace {

using script::Operation;

void check_load_images(const Layout& layout, Diagnostics& diagnostics) {
  const OutputSection* reach = nullptr;  // the one that ends last so far
  const auto end_of = [](const OutputSection* section) {
    return uint64_t{section->load_address} + section->stored_size;
  };
  for (const OutputSection* section : load_images(layout)) {
    if (reach && section->load_address < end_of(reach)) {
      diagnostics.add(
          {Severity::error,
           fmt::format("{} and {} are loaded on top of each other", reach->name, section->name),
           {describe_range(*reach, reach->load_address, reach->stored_size),
            describe_range(*section, section->load_address, section->stored_size)}});
    }
    if (!reach || end_of(section) > end_of(reach)) reach = section;
  }
}

class WindowChecker {
 public:
  WindowChecker(const Layout& layout, const Placement& placement, const SymbolTable& symbols)
      : layout_(layout), placement_(placement), symbols_(symbols) {}

  void check(const Window& window, Diagnostics& diagnostics) const {
    const std::vector<OutputId>& members = window.members;
    const bool is_overlay =
        std::adjacent_find(members.begin(), members.end(), [&](OutputId a, OutputId b) {
          return layout_.sections[a].address == layout_.sections[b].address;
        }) != members.end();
    // Of the sections that are judged alike, the one that reaches furthest stands for all.
    Leaders below = {};
    Leaders level = {};  // those that start where the present one does
    std::map<const OutputSection*, Clash> clashes;
    uint32_t address = window.address;
    for (const OutputId id : members) {
      const OutputSection& section = layout_.sections[id];
      if (std::exchange(address, section.address) != section.address) {
        for (size_t kind = 0; kind < level.size(); ++kind) {
          keep_further(below[kind], std::exchange(level[kind], nullptr));
        }
      }
      for (const Leaders* leaders : {&below, &level}) {
        for (const OutputSection* leader : *leaders) {
          if (leader) note_clash(*leader, section, is_overlay, clashes);
        }
      }
      keep_further(level[kind_of(section)], &section);
    }
    for (const auto& [section, clash] : clashes) {
      const OutputSection& other = *clash.other;
      diagnostics.add(
          {clash.severity,
           fmt::format("{} and {} run at the same addresses", other.name, section->name),
           {describe_range(other, other.address, other.size),
            describe_range(*section, section->address, section->size)},
           "if they are to take turns, put both in an OVERLAY, or give one the "
           "address ADDR() of the other"});
    }
  }

 private:
  using Leaders = std::array<const OutputSection*, 8>;  // by kind_of

  struct Clash {
    Severity severity;
    const OutputSection* other;
  };

  size_t kind_of(const OutputSection& section) const {
    return (placed(section).overlay ? 4 : 0) + (is_pinned(section) ? 2 : 0) +
           (is_derived(section) ? 1 : 0);
  }

  static void keep_further(const OutputSection*& leader, const OutputSection* section) {
    if (section && (!leader || uint64_t{section->address} + section->size >
                                   uint64_t{leader->address} + leader->size)) {
      leader = section;
    }
  }

  // The blame is on the later section, unless that is in an OVERLAY.
  void note_clash(const OutputSection& earlier, const OutputSection& later, bool is_overlay,
                  std::map<const OutputSection*, Clash>& clashes) const {
    const OutputSection& section = placed(later).overlay ? earlier : later;
    const OutputSection& other = placed(later).overlay ? later : earlier;
    const std::optional<Severity> severity =
        placed(section).overlay ? std::nullopt : judge(section, other, is_overlay);
    if (!severity) return;
    Clash& clash = clashes.try_emplace(&section, Clash{*severity, &other}).first->second;
    if (*severity == Severity::error && clash.severity != Severity::error)
      clash = {*severity, &other};
  }

  const PlacedSection& placed(const OutputSection& section) const {
    return placement_.sections[section.placed];
  }

  bool is_pinned(const OutputSection& section) const {
    return placed(section).forced_address || placed(section).written_address();
  }

  // Whether the address is worked out from where other sections are, and so knows about them.
  bool is_derived(const OutputSection& section) const {
    const script::Expression* address = placed(section).written_address();
    if (!address || placed(section).forced_address) return false;
    bool derived = false;
    script::for_each_node(*address, [&](const script::Expression& node) {
      const SymbolId id = node.operation == Operation::symbol ? symbols_.find(node.name) : kNone;
      derived |= node.operation == Operation::addr || node.operation == Operation::dot ||
                 (id != kNone && (layout_.symbols[id].output != kNone ||
                                  symbols_[id].definition == Definition::section));
    });
    return derived;
  }

  std::optional<Severity> judge(const OutputSection& a, const OutputSection& b,
                                bool is_overlay) const {
    const bool is_reported = a.is_loaded() && b.is_loaded() &&
                             overlap(a.load_address, a.stored_size, b.load_address, b.stored_size);
    if (!overlap(a.address, a.size, b.address, b.size) || is_reported) return std::nullopt;
    if (!is_overlay) return Severity::error;
    // One was put at a fixed address, and the other took what seemed to be free.
    if (is_pinned(a) != is_pinned(b) && !is_derived(a) && !is_derived(b)) return Severity::error;
    return a.address == b.address ? std::nullopt : std::optional(Severity::warning);
  }

  const Layout& layout_;
  const Placement& placement_;
  const SymbolTable& symbols_;
};

// Even an empty orphan is a section for the next member to be loaded after. That shifts the member
// by the orphan's alignment, or loses its load address if it ends below the orphan.
bool would_move_next(const OutputSection& member, const OutputSection& next, uint32_t alignment) {
  const uint64_t start = align_up(uint64_t{member.address} + member.size, alignment);
  return member.load_region == kNone && (start != member.address + member.size ||
                                         (member.load_address + member.size) % alignment != 0 ||
                                         next.address + next.size <= start);
}

}  // namespace

void check_orphans_of_overlays(const Layout& layout, const Placement& placement,
                               Diagnostics& diagnostics) {
  std::map<uint32_t, const OutputSection*> outputs;  // by index in Placement::sections
  for (uint32_t index = 0; index < placement.sections.size(); ++index) {
    const PlacedSection& orphan = placement.sections[index];
    if (orphan.after_member == kNone) continue;
    for (size_t id = outputs.size(); id < layout.sections.size(); ++id) {
      outputs[layout.sections[id].placed] = &layout.sections[id];
    }
    const script::Location location = placement.sections[orphan.after_member].location();
    const auto member = outputs.find(orphan.after_member);
    const auto next = outputs.upper_bound(orphan.after_member);
    const auto own = outputs.find(index);
    const bool is_empty = own == outputs.end() || own->second->size == 0;
    if (is_empty && (member == outputs.end() || next == outputs.end() ||
                     !would_move_next(*member->second, *next->second, orphan.alignment))) {
      continue;
    }
    diagnostics.add(script::diagnose(
        Severity::warning, location,
        fmt::format(
            "{} follows this OVERLAY, but GNU ld would put it after this member, and so load "
            "the rest elsewhere",
            orphan.name),
        fmt::format("give *({}) a place in the script", orphan.name)));
  }
}

void check_overlaps(const Layout& layout, const Placement& placement, const SymbolTable& symbols,
                    Diagnostics& diagnostics) {
  check_load_images(layout, diagnostics);
  const WindowChecker checker(layout, placement, symbols);
  for (const Window& window : layout.windows) checker.check(window, diagnostics);
}

}  // namespace piggy::link
