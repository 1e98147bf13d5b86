// Sections may share run addresses on purpose: that is what an overlay is, with or without the
// keyword. GNU ld stops checking the whole program once any two start at one address. Here each
// overlap must be one that the script asks for.
#include <fmt/core.h>

#include <algorithm>

#include "link/layout/checks.h"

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
    for (size_t i = 0; i < members.size(); ++i) {
      const OutputSection& section = layout_.sections[members[i]];
      if (placed(section).overlay) continue;
      for (size_t j = 0; j < members.size(); ++j) {
        const OutputSection& other = layout_.sections[members[j]];
        if (j >= i && !placed(other).overlay) continue;
        const std::optional<Severity> severity = judge(section, other, is_overlay);
        if (!severity) continue;
        diagnostics.add(
            {*severity,
             fmt::format("{} and {} run at the same addresses", other.name, section.name),
             {describe_range(other, other.address, other.size),
              describe_range(section, section.address, section.size)},
             "if they are to take turns, put both in an OVERLAY, or give one the "
             "address ADDR() of the other"});
        break;
      }
    }
  }

 private:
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

}  // namespace

void check_overlaps(const Layout& layout, const Placement& placement, const SymbolTable& symbols,
                    Diagnostics& diagnostics) {
  check_load_images(layout, diagnostics);
  const WindowChecker checker(layout, placement, symbols);
  for (const Window& window : layout.windows) checker.check(window, diagnostics);
}

}  // namespace piggy::link
