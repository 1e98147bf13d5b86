#include "link/fold/fold.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/text.h"
#include "link/arm/abi/sections.h"
#include "link/fold/classes.h"
#include "link/fold/identities.h"
#include "link/layout/place/frames.h"

namespace piggy::link {
namespace {

bool may_fold(const InputSection& section, const Inputs& inputs) {
  if (!section.is_live() || !section.is_allocated() || section.type != elf::SectionType::progbits ||
      section.content.empty() || section.file == inputs.synthetic_file() ||
      section.linked_to != kNone ||
      (section.flags & (elf::kSectionRetain | elf::kSectionMerge | elf::kSectionTls)) != 0) {
    return false;
  }
  const std::string_view name = section.name;
  if (!section.is_code()) {
    return name.starts_with(".data.rel.ro") ||
           (!section.is_writable() && (name.starts_with(".rodata") || arm::is_for_unwinding(name)));
  }
  // Two of these are pieces of one function, and __start_NAME makes a table of the others.
  return !section.is_writable() && name != ".init" && name != ".fini" &&
         name.find('.') != std::string_view::npos;
}

// Those with a symbol that the script reads, or that --keep-unique names.
std::unordered_set<SectionId> named_sections(const FoldSubject& subject, const Options& options,
                                             Diagnostics& diagnostics) {
  std::unordered_set<SectionId> named;
  for (const SymbolId id : subject.script_symbols.read) named.insert(subject.symbols[id].section);
  std::map<std::string_view, bool> is_found;
  for (const std::string& name : options.kept_unique) is_found[name] = false;
  for (const ObjectFile& file : subject.inputs.files) {
    for (uint32_t index = 1; index < file.symbols.size() && !is_found.empty(); ++index) {
      const auto name = is_found.find(file.name_of(file.symbols[index]));
      if (name == is_found.end() || file.section_of(index) == kNone) continue;
      named.insert(file.section_of(index));
      name->second = true;
    }
  }
  for (const auto& [name, was_found] : is_found) {
    if (!was_found)
      diagnostics.warn(fmt::format("--keep-unique: no section has a symbol {}", name));
  }
  return named;
}

// The graph has a node for each section that may fold, and for its unwind index.
class Folder {
 public:
  Folder(const FoldSubject& subject, const Identities& identities,
         std::unordered_set<SectionId> left_alone)
      : subject_(subject),
        inputs_(subject.inputs),
        identities_(identities),
        node_of_(inputs_.sections.size(), kNone),
        left_alone_(std::move(left_alone)) {
    find_descriptions();
    uint32_t stretch = 0;
    for (const PlacedSection& output : subject.placement.sections) {
      ++stretch;
      for (const PlacedCommand& command : output.commands) {
        const auto* list = std::get_if<InputList>(&command);
        list != nullptr ? add_nodes(*list, stretch) : void(++stretch);
      }
    }
  }

  Edits fold() const {
    std::unordered_map<std::string, uint32_t> colour_of;
    std::vector<uint32_t> colours;
    std::vector<std::vector<uint32_t>> edges(nodes_.size());
    for (const Node& node : nodes_) {
      std::string key = describe_node(node, edges[colours.size()]);
      colours.push_back(colour_of.try_emplace(std::move(key), colour_of.size()).first->second);
    }
    const std::vector<uint32_t> classes = find_classes(std::move(colours), edges);
    std::map<uint32_t, std::vector<SectionId>> members;
    for (uint32_t node = 0; node < nodes_.size(); ++node) {
      if (nodes_[node].stretch != kNone) members[classes[node]].push_back(nodes_[node].section);
    }
    Edits edits;
    for (const auto& [number, sections] : members) fold_class(sections, edits);
    return edits;
  }

 private:
  struct Node {
    SectionId section;
    uint32_t stretch;  // kNone for an index
  };

  // Piggy compares unwind indexes. Code with any other loaded description stays as it is.
  void find_descriptions() {
    for (SectionId id = 0; id < inputs_.sections.size(); ++id) {
      const InputSection& section = inputs_.sections[id];
      if (!section.is_live()) continue;
      for (const FrameRecord& record : frame_records(inputs_, id)) {
        if (record.relocations.size() > 1 && record.code != kNone) left_alone_.insert(record.code);
      }
      if (section.linked_to == kNone) continue;
      descriptions_.emplace(section.linked_to, id);
      const bool is_its_index =
          section.type == arm::kIndexType && index_of_.try_emplace(section.linked_to, id).second;
      if (!is_its_index && section.is_allocated()) left_alone_.insert(section.linked_to);
    }
  }

  void add_nodes(const InputList& list, uint32_t stretch) {
    const auto add = [&](Node node) {
      node_of_[node.section] = nodes_.size();
      nodes_.push_back(node);
    };
    for (const SectionId id : list.sections) {
      const InputSection& section = inputs_.sections[id];
      if (!may_fold(section, inputs_) || subject_.matches.sections[id].kept ||
          left_alone_.contains(id) || (!section.is_code() && identities_.must_stay_apart(id))) {
        continue;
      }
      add({id, stretch});
      if (const auto index = index_of_.find(id); index != index_of_.end())
        add({index->second, kNone});
    }
  }

  // All that is not an edge.
  std::string describe_node(const Node& node, std::vector<uint32_t>& edges) const {
    const InputSection& section = inputs_.sections[node.section];
    const auto index = index_of_.find(node.section);
    if (index != index_of_.end()) edges.push_back(node_of_[index->second]);
    std::string key(section.content.text());
    const auto put = [&](std::initializer_list<uint32_t> words) {
      for (const uint32_t word : words) key += bytes_of(Le32(word)).text();
    };
    for (const Relocation relocation : inputs_.relocations_of(section)) {
      const Referent referent = referent_of(inputs_, subject_.symbols, relocation.symbol);
      SectionOffset place{referent.section, referent.value};
      uint32_t addend = relocation.addend;
      const bool is_word = arm::relocation_type(relocation.type).field == arm::Field::word;
      if (is_word) key.replace(relocation.offset, 4, 4, '\0');
      if (is_word && referent.type == elf::SymbolType::section)
        place.offset += std::exchange(addend, 0);
      if (referent.global == kNone && subject_.merged.contains(place.section) &&
          (is_word || referent.type != elf::SymbolType::section)) {
        place = subject_.merged.locate(place);
      }
      const bool is_edge = place.section != kNone && node_of_[place.section] != kNone &&
                           !(identities_.must_stay_apart(place.section) &&
                             identities_.shows_address(node.section, relocation, referent));
      if (is_edge) edges.push_back(node_of_[place.section]);
      const bool is_function = referent.type == elf::SymbolType::function;
      const bool is_weak = place.section == kNone && referent.is_weakly_wanted;
      put({relocation.offset,
           uint32_t(relocation.type << 8 | is_edge << 3 | is_function << 2 | referent.thumb << 1 |
                    is_weak),
           is_edge ? kNone : place.section, place.section == kNone ? referent.global : kNone,
           place.offset, addend});
    }
    constexpr uint32_t kKind = elf::kSectionExecute | elf::kSectionWrite | elf::kSectionPureCode;
    put({node.stretch, static_cast<uint32_t>(section.flags & kKind), section.size,
         static_cast<uint32_t>(edges.size())});
    return key;
  }

  // One that must stay anyway can take the others in.
  void fold_class(const std::vector<SectionId>& sections, Edits& edits) const {
    const SectionId kept = *std::ranges::max_element(sections, {}, [&](SectionId id) {
      return std::pair(inputs_.sections[id].alignment, identities_.must_stay_apart(id));
    });
    for (const SectionId id : sections) {
      if (id == kept || identities_.must_stay_apart(id)) continue;
      edits.folds.emplace_back(id, kept);
      const auto [first, end] = descriptions_.equal_range(id);
      for (auto each = first; each != end; ++each)
        edits.fates.emplace_back(each->second, Fate::dropped);
    }
  }

  const FoldSubject& subject_;
  const Inputs& inputs_;
  const Identities& identities_;
  std::vector<Node> nodes_;
  std::vector<uint32_t> node_of_;
  std::unordered_set<SectionId> left_alone_;
  std::unordered_multimap<SectionId, SectionId> descriptions_;
  std::unordered_map<SectionId, SectionId> index_of_;
};

}  // namespace

Edits fold_sections(const FoldSubject& subject, const Options& options, Diagnostics& diagnostics) {
  const Identities identities(subject.inputs, subject.symbols, options.folding);
  Edits edits = Folder(subject, identities, named_sections(subject, options, diagnostics)).fold();
  uint64_t saved = 0;
  for (const auto& [id, kept] : edits.folds) saved += subject.inputs.sections[id].size;
  diagnostics.note(
      fmt::format("--icf folded {} section{}, which saves {} bytes",
                  with_commas(edits.folds.size()), edits.folds.size() == 1 ? "" : "s",
                  with_commas(saved)),
      saved == 0 ? "only whole sections fold, so compile with -ffunction-sections" : "");
  return edits;
}

SymbolTable after_folding(SymbolTable symbols, const Inputs& inputs) {
  for (SymbolId id = 0; id < symbols.size(); ++id)
    symbols[id].section = inputs.after_folding(symbols[id].section);
  return symbols;
}

}  // namespace piggy::link
