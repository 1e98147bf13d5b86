#include "link/arm/exidx.h"

#include <algorithm>
#include <tuple>

#include "elf/writer.h"
#include "link/arm/abi/instructions.h"
#include "link/arm/abi/relocations.h"
#include "link/arm/abi/sections.h"
#include "link/layout/link_order.h"

namespace piggy::link::arm {
namespace {

constexpr uint32_t kEntrySize = 8;
constexpr uint32_t kCannotUnwind = 1;
constexpr uint32_t kInline = 1U << 31;  // the word holds the rules, not their address
constexpr uint32_t kElsewhere = 0;      // stands for any word that holds an address

// By run address, which is what the unwinder knows. An empty section comes before its neighbour.
auto order_key(const Layout& layout, const Inputs& inputs, SectionId id) {
  const Position& position = layout.inputs[id];
  return std::tuple(position.address, position.output, inputs.sections[id].size);
}

// They are nearly always in order already.
template <class Key>
void sort_by(std::vector<SectionId>& ids, Key key) {
  const auto before = [&](SectionId a, SectionId b) { return key(a) < key(b); };
  if (!std::is_sorted(ids.begin(), ids.end(), before))
    std::stable_sort(ids.begin(), ids.end(), before);
}

// Rewrites the entries. The changes take the form of new contents and relocations,
// so that no later pass needs to know of them.
class IndexEditor {
 public:
  // Of the entries that repeat the last, which go.
  enum class Merge : uint8_t { none, cannot_unwind, all };

  IndexEditor(const Inputs& inputs, Merge merge) : inputs_(inputs), merge_(merge) {}

  void add(SectionId index) {
    const InputSection& section = inputs_.sections[index];
    const std::optional<Relocation> first = first_function(section);
    if (!first) return;
    if (offset_of(first->symbol) + first->addend != 0) end_coverage();
    flush();

    current_.section = index;
    current_.content.clear();
    current_.relocations.clear();
    anchor_ = *first;
    new_offsets_.clear();
    for (uint32_t offset = 0; offset < section.size; offset += kEntrySize) {
      const uint32_t word = load32(section.content.data() + offset + 4);
      const uint32_t rules = word == kCannotUnwind || (word & kInline) != 0 ? word : kElsewhere;
      const bool repeats =
          rules == last_rules_ && rules != kElsewhere &&
          (merge_ == Merge::all || (merge_ == Merge::cannot_unwind && rules == kCannotUnwind));
      last_rules_ = rules;
      is_changed_ |= repeats;
      new_offsets_.push_back(repeats ? kNone : current_.content.size());
      if (!repeats) append(current_.content, section.content.slice(offset, kEntrySize));
    }
    for (Relocation relocation : inputs_.relocations_of(section)) {
      const uint32_t entry = relocation.offset / kEntrySize;
      if (entry >= new_offsets_.size() || new_offsets_[entry] == kNone) continue;
      relocation.offset = new_offsets_[entry] + relocation.offset % kEntrySize;
      current_.relocations.push_back(relocation);
    }
  }

  // Says that nothing can be unwound from the end of the last code that had entries.
  void end_coverage() {
    if (current_.section == kNone || last_rules_ == kCannotUnwind) return;
    const InputSection& code = inputs_.sections[inputs_.sections[current_.section].linked_to];
    current_.relocations.push_back({static_cast<uint32_t>(current_.content.size()), kPrel31,
                                    anchor_.symbol,
                                    static_cast<int32_t>(code.size - offset_of(anchor_.symbol))});
    append(current_.content, bytes_of(Le32(0)));
    append(current_.content, bytes_of(Le32(kCannotUnwind)));
    last_rules_ = kCannotUnwind;
    is_changed_ = true;
  }

  // What follows may end up anywhere.
  void break_off() {
    flush();
    current_ = {};
    last_rules_ = kElsewhere;
  }

  Edits finish() && {
    flush();
    return std::move(edits_);
  }

 private:
  void flush() {
    if (!std::exchange(is_changed_, false)) return;
    current_.content.empty() ? edits_.emptied.push_back(current_.section)
                             : edits_.rewrites.push_back(current_);
  }

  // Nothing if the section is not a well-formed index, which is then left as it is.
  std::optional<Relocation> first_function(const InputSection& section) const {
    if (section.size % kEntrySize != 0) return std::nullopt;
    std::optional<Relocation> first;
    for (const Relocation each : inputs_.relocations_of(section)) {
      if (each.offset % 4 != 0) return std::nullopt;
      if (each.offset == 0 && each.type == kPrel31) first = each;
    }
    return first;
  }

  // In the code that the index describes, even if another file's definition has won.
  uint32_t offset_of(SymbolRef symbol) const {
    return value_of(inputs_.files[symbol.file].symbols[symbol.index]);
  }

  const Inputs& inputs_;
  Merge merge_;
  uint32_t last_rules_ = kElsewhere;
  // The section that is being rewritten, and a relocation that names its code.
  Edits::Rewrite current_;
  Relocation anchor_;
  bool is_changed_ = false;
  std::vector<uint32_t> new_offsets_;  // of its entries
  Edits edits_;
};

bool is_index(const InputSection& section) {
  return section.type == kIndexType && section.linked_to != kNone;
}

std::vector<SectionId> code_by_section(const Layout& layout, const Inputs& inputs) {
  std::vector<SectionId> code;
  for (const OutputSection& output : layout.sections) {
    if ((output.flags & elf::kSectionExecute) == 0) continue;
    inputs.for_each(output.inputs, [&](SectionId id, const InputSection& section) {
      if (section.is_code() && section.type == elf::SectionType::progbits) code.push_back(id);
    });
  }
  return code;
}

// There is one index however many output sections hold it, for orphans get one each. A partial
// link has one for each output section of code, and only closes the gaps that the next cannot see.
Edits edit_indexes(const Layout& layout, const Inputs& inputs, bool merge, bool is_partial) {
  std::vector<SectionId> index_of(inputs.sections.size(), kNone);
  for (SectionId id = 0; id < inputs.sections.size(); ++id) {
    if (is_index(inputs.sections[id])) index_of[inputs.sections[id].linked_to] = id;
  }
  using enum IndexEditor::Merge;
  IndexEditor editor(inputs, is_partial ? none : merge ? all : cannot_unwind);
  std::vector<SectionId> code = code_by_section(layout, inputs);
  if (!is_partial) sort_by(code, [&](SectionId id) { return order_key(layout, inputs, id); });
  OutputId output = kNone;
  for (const SectionId id : code) {
    if (is_partial && layout.inputs[id].output != output) editor.break_off();
    output = layout.inputs[id].output;
    if (index_of[id] == kNone) {
      if (inputs.sections[id].size != 0) editor.end_coverage();
    } else if (inputs.sections[index_of[id]].is_live()) {
      editor.add(index_of[id]);
    }
  }
  if (!is_partial) editor.end_coverage();
  return std::move(editor).finish();
}

}  // namespace

Changes UnwindIndex::resize(const View& view, Diagnostics&) {
  const Layout& layout = view.addresses.layout();
  const Inputs& inputs = view.addresses.inputs();
  const State state = std::exchange(state_, State::done);
  if (state == State::done ||
      (state == State::sorted_once && !has_nested_links(layout, view.placement, inputs)))
    return {};
  Changes changes = sort_linked_sections(view.placement, layout, inputs);
  if (state == State::unsorted && !changes.empty()) {
    changes.edits = edit_indexes(layout, inputs, merges_, is_partial_);
    state_ = State::sorted_once;
  }
  return changes;
}

}  // namespace piggy::link::arm
