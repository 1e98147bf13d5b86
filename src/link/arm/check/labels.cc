#include "link/arm/check/labels.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "link/arm/abi/instructions.h"
#include "link/arm/abi/relocations.h"
#include "link/input/batches.h"

namespace piggy::link::arm {
namespace {

bool is_label(const Inputs& inputs, const Symbol& symbol) {
  return symbol.definition == Definition::section && symbol.type == elf::SymbolType::none &&
         symbol.value % 2 == 0 && inputs.sections[symbol.section].is_code();
}

// A branch to a label, or its whole address.
struct LabelUse {
  SymbolId label;
  SectionId section;
  Relocation relocation;
  size_t index;  // of that
};

bool is_pointer(const RelocationType& type) {
  return type.formula == Formula::absolute && type.part == 0 &&
         (type.field == Field::word || type.field == Field::thumb_move);
}

std::vector<LabelUse> find_uses(const Inputs& inputs, const SymbolTable& symbols,
                                unsigned threads) {
  std::vector<bool> labels(symbols.size());
  for (SymbolId id = 0; id < symbols.size(); ++id) labels[id] = is_label(inputs, symbols[id]);
  if (std::ranges::find(labels, true) == labels.end()) return {};
  return for_each_section<LabelUse>(
      inputs, threads, [](const InputSection& each) { return each.is_allocated(); },
      [&](SectionId id, std::vector<LabelUse>& uses) {
        const Relocations relocations = inputs.relocations_of(inputs.sections[id]);
        for (size_t index = 0; index < relocations.size(); ++index) {
          const Referent label = referent_of(inputs, symbols, relocations[index].symbol);
          if (label.global == kNone || !labels[label.global] || label.section == id) continue;
          const Relocation relocation = relocations[index];
          if (is_branch(relocation.type) ||
              (is_pointer(relocation_type(relocation.type)) && relocation.addend == 0)) {
            uses.push_back({label.global, id, relocation, index});
          }
        }
      });
}

bool is_padding(uint32_t code) {
  return code == 0xbf00 || code == 0xf3af8000 || code == 0x46c0 || code == 0;
}

// Whether the next Thumb instruction is never run after this one.
bool ends_flow(uint32_t code) {
  constexpr std::pair<uint32_t, uint32_t> kMasksAndValues[] = {
      {0xfffff800, 0xe000},      // b
      {0xffffff87, 0x4700},      // bx
      {0xffffff87, 0x4687},      // mov pc
      {0xffffff00, 0xbd00},      // pop {..., pc}
      {0xffffff00, 0xbe00},      // bkpt
      {0xffffff00, 0xde00},      // udf
      {0xf800d000, 0xf0009000},  // b.w
      {0xffd08000, 0xe8908000},  // ldm {..., pc}
      {0xff70f000, 0xf850f000},  // ldr pc
  };
  return std::ranges::any_of(kMasksAndValues,
                             [&](const auto& each) { return (code & each.first) == each.second; });
}

enum class Role : uint8_t {
  entry,   // no code runs into it
  inside,  // some does
  bound,   // a function starts there, or no code does
};

class Checker {
 public:
  Checker(const Inputs& inputs, const SymbolTable& symbols, const std::vector<LabelUse>& uses)
      : inputs_(inputs), symbols_(symbols), mappings_(inputs) {
    for (const LabelUse& use : uses) {
      if (is_branch(use.relocation.type)) continue;
      Held& held = held_[{use.section, symbols[use.label].section}];
      held.labels.insert(use.label);
      held.only_entries &= role_of(symbols[use.label]) == Role::entry;
    }
  }

  std::optional<Diagnostic> check(const LabelUse& use) {
    const Symbol& label = symbols_[use.label];
    const Span span = mappings_.at(label.section, label.value);
    if (span.content != Content::thumb) return std::nullopt;
    const auto say = [&](Severity severity, std::string_view effect) {
      return unmarked_label(
          severity, label.name, span.content, inputs_.files[label.file],
          fmt::format("{} {}", describe(inputs_, use.section, use.relocation.offset), effect));
    };
    // libgcc has it so, and only the compiler refers to it.
    const bool is_libgccs = label.name == "__gnu_cmse_nonsecure_call";
    if (is_branch(use.relocation.type) && role_of(label) == Role::entry && !is_libgccs) {
      return say(Severity::note, "calls it, which works, but a pointer to it would fault");
    }
    if (!is_branch(use.relocation.type) && is_meant_for_calls(use)) {
      return say(Severity::warning,
                 "holds its address without the Thumb bit, so a call through that faults");
    }
    return std::nullopt;
  }

 private:
  // The labels of one section whose addresses another holds.
  struct Held {
    std::set<SymbolId> labels;
    bool only_entries = true;
  };

  Role role_of(const Symbol& label) {
    const Span span = mappings_.at(label.section, label.value);
    if (span.content != Content::thumb) return Role::bound;
    const uint8_t* code = inputs_.sections[label.section].content.data();
    for (uint32_t at = label.value, length = 0;; at += length) {
      length = at + 2 <= span.end && is_first_half(load16(code + at)) ? 4 : 2;
      if (at + length > span.end || mappings_.starts_function(label.section, at))
        return Role::bound;
      if (!is_padding(load_thumb(code + at, length))) break;
    }
    for (uint32_t at = label.value, length = 0;; at -= length) {
      length = thumb_length_before(code, span, at);
      if (length == 0) return Role::entry;
      const uint32_t last = load_thumb(code + at - length, length);
      if (!is_padding(last)) return ends_flow(last) ? Role::entry : Role::inside;
    }
  }

  bool is_beside_function_pointer(const LabelUse& use) const {
    const Relocations relocations = inputs_.relocations_of(inputs_.sections[use.section]);
    return std::ranges::any_of(std::array{use.index - 1, use.index + 1}, [&](size_t other) {
      if (other >= relocations.size()) return false;
      const Relocation neighbour = relocations[other];
      return (neighbour.offset + 4 == use.relocation.offset ||
              use.relocation.offset + 4 == neighbour.offset) &&
             referent_of(inputs_, symbols_, neighbour.symbol).thumb;
    });
  }

  bool is_meant_for_calls(const LabelUse& use) {
    const Span holder = mappings_.at(use.section, use.relocation.offset);
    const bool is_in_table = !holder.is_code() && !holder.follows_code;
    if (is_in_table && is_beside_function_pointer(use)) return true;
    const Symbol& label = symbols_[use.label];
    const Held& held = held_.at({use.section, label.section});
    const bool is_range = held.labels.size() > 1 && !held.only_entries;
    const Role role = role_of(label);
    return !is_range && (role == Role::entry || (role == Role::inside && is_in_table));
  }

  const Inputs& inputs_;
  const SymbolTable& symbols_;
  Mappings mappings_;
  std::map<std::pair<SectionId, SectionId>, Held> held_;
};

}  // namespace

Diagnostic unmarked_label(Severity severity, std::string_view name, Content content,
                          const ObjectFile& home, std::string effect) {
  return {severity,
          fmt::format("{} is {} code, but is not marked as a function", name,
                      content == Content::thumb ? "Thumb" : "ARM"),
          {std::move(effect)},
          fmt::format("in the source of {}, add: .type {}, %function", to_string(home), name)};
}

void check_labels(const Inputs& inputs, const SymbolTable& symbols, const Core& core,
                  unsigned threads, Diagnostics& diagnostics) {
  if (core.has_arm_state) return;
  const std::vector<LabelUse> uses = find_uses(inputs, symbols, threads);
  Checker checker(inputs, symbols, uses);
  // Neither kind may crowd out the other.
  std::map<Severity, std::set<SymbolId>> reported;
  for (const LabelUse& use : uses) {
    std::optional<Diagnostic> found = checker.check(use);
    if (!found) continue;
    std::set<SymbolId>& labels = reported[found->severity];
    if (labels.size() < kMostReports && labels.insert(use.label).second) {
      diagnostics.add(std::move(*found));
    }
  }
}

}  // namespace piggy::link::arm
