#include "link/arm/exidx.h"

#include <algorithm>
#include <tuple>

#include "elf/writer.h"
#include "link/arm/abi/instructions.h"
#include "link/arm/abi/relocations.h"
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
class Editor {
 public:
  Editor(Inputs& inputs, bool merge) : inputs_(inputs), merge_(merge) {}

  void add(SectionId index) {
    const InputSection& section = inputs_.sections[index];
    const Relocation* first = first_function(section);
    if (first == nullptr) return;
    if (start_of(section, *first) != 0) end_coverage();
    flush();

    current_ = index;
    anchor_ = *first;
    std::vector<uint32_t> new_offsets;
    for (uint32_t offset = 0; offset < section.size; offset += kEntrySize) {
      const uint32_t word = load32(section.content.data() + offset + 4);
      const uint32_t rules = word == kCannotUnwind || (word & kInline) != 0 ? word : kElsewhere;
      const bool repeats =
          rules == last_rules_ && rules != kElsewhere && (merge_ || rules == kCannotUnwind);
      last_rules_ = rules;
      new_offsets.push_back(repeats ? kNone : content_.size());
      if (!repeats) append(content_, section.content.slice(offset, kEntrySize));
    }
    for (const Relocation& relocation : section.relocations) {
      const uint32_t entry = relocation.offset / kEntrySize;
      if (entry >= new_offsets.size() || new_offsets[entry] == kNone) continue;
      relocations_.push_back(
          {new_offsets[entry] + relocation.offset % kEntrySize, relocation.info});
    }
  }

  // Says that nothing can be unwound from the end of the last code that had entries.
  void end_coverage() {
    if (current_ == kNone || last_rules_ == kCannotUnwind) return;
    const InputSection& section = inputs_.sections[current_];
    const uint32_t symbol = value_of(inputs_.files[section.file].symbols[anchor_.symbol()]);
    const uint32_t addend = (inputs_.sections[section.linked_to].size - symbol) & ~kInline;
    relocations_.push_back({static_cast<uint32_t>(content_.size()), anchor_.info});
    append(content_, bytes_of(Le32(addend)));
    append(content_, bytes_of(Le32(kCannotUnwind)));
    last_rules_ = kCannotUnwind;
  }

  void flush() {
    if (current_ == kNone) return;
    InputSection& section = inputs_.sections[std::exchange(current_, kNone)];
    if (section.content != content_) {
      section.size = content_.size();
      section.content = inputs_.keep(content_);
      section.relocations = inputs_.keep(elf::bytes_of_all(relocations_).copy())
                                .table<Relocation>(0, relocations_.size(), "");
    }
    content_.clear();
    relocations_.clear();
  }

 private:
  // Null if the section is not a well-formed index, which is then left as it is.
  const Relocation* first_function(const InputSection& section) const {
    const Relocation* first = nullptr;
    for (const Relocation& each : section.relocations) {
      if (each.offset % 4 != 0) return nullptr;
      if (each.offset == 0 && each.type() == kPrel31) first = &each;
    }
    return section.size % kEntrySize == 0 ? first : nullptr;
  }

  uint32_t start_of(const InputSection& section, const Relocation& first) const {
    return value_of(inputs_.files[section.file].symbols[first.symbol()]) +
           sign_extend(load32(section.content.data()), 31);
  }

  Inputs& inputs_;
  bool merge_;
  uint32_t last_rules_ = kElsewhere;
  // The section that is being rewritten, and a relocation that names its code.
  SectionId current_ = kNone;
  Relocation anchor_{};
  Bytes content_;
  std::vector<Relocation> relocations_;
};

bool is_index(const InputSection& section) {
  return section.type == elf::SectionType::arm_exidx && section.linked_to != kNone;
}

std::vector<SectionId> code_by_address(const Layout& layout, const Inputs& inputs) {
  std::vector<SectionId> code;
  for (const OutputSection& output : layout.sections) {
    std::copy_if(output.inputs.begin(), output.inputs.end(), std::back_inserter(code),
                 [&](SectionId id) {
                   return inputs.sections[id].is_code() &&
                          inputs.sections[id].type == elf::SectionType::progbits;
                 });
  }
  sort_by(code, [&](SectionId id) { return order_key(layout, inputs, id); });
  return code;
}

// There is one index however many output sections hold it, for orphans get one each.
void edit_indexes(const Layout& layout, const Options& options, Inputs& inputs) {
  std::vector<SectionId> index_of(inputs.sections.size(), kNone);
  for (SectionId id = 0; id < inputs.sections.size(); ++id) {
    if (is_index(inputs.sections[id])) index_of[inputs.sections[id].linked_to] = id;
  }
  Editor editor(inputs, options.merge_exidx);
  for (const SectionId id : code_by_address(layout, inputs)) {
    if (index_of[id] == kNone) {
      if (inputs.sections[id].size != 0) editor.end_coverage();
    } else if (inputs.sections[index_of[id]].is_live()) {
      editor.add(index_of[id]);
    }
  }
  editor.end_coverage();
  editor.flush();
}

}  // namespace

bool order_unwind_tables(const Layout& layout, const Options& options, Inputs& inputs,
                         Placement& placement) {
  bool any = false;
  for (PlacedSection& output : placement.sections)
    any |= sort_linked_sections(layout, inputs, output);
  if (any) edit_indexes(layout, options, inputs);
  return any;
}

}  // namespace piggy::link::arm
