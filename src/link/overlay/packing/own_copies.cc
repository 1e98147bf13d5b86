#include "link/overlay/packing/own_copies.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "link/input/referent.h"
#include "link/overlay/packing/thumb_code.h"

namespace piggy::link::overlay {
namespace {

// A symbol for the end of a section may come before or after the padding to a double word.
constexpr uint32_t kEndSlack = 7;

bool is_table_word(const Layout& layout, size_t index) {
  return index < layout.records.size() &&
         std::holds_alternative<const script::Data*>(layout.records[index].what) &&
         layout.records[index].size == 4;
}

// What the script says of its symbols, beyond their values.
class ScriptNames {
 public:
  ScriptNames(const Placement& placement, const Layout& layout) {
    for (const PlacedSection& placed : placement.sections) {
      const script::Expression* at = placed.written_load_address();
      if (at != nullptr && at->operation == script::Operation::symbol) {
        images_.try_emplace(at->name, placed.name);
      }
    }
    OutputId current = kNone;
    for (const Record& record : layout.records) {
      if (const auto* begun = std::get_if<Record::Output>(&record.what)) current = begun->output;
      if (std::holds_alternative<Record::OutputEnd>(record.what)) current = kNone;
      const auto* assigned = std::get_if<Record::Assigned>(&record.what);
      if (assigned == nullptr) continue;
      const std::string_view name = assigned->assignment->symbol;
      homes_[name] = current;
      const script::Expression* value = &assigned->assignment->value;
      if (value->operation == script::Operation::absolute) value = &value->operands.front();
      if (value->operation == script::Operation::loadaddr) images_[name] = value->name;
      if (value->operation == script::Operation::symbol && images_.contains(value->name)) {
        images_.try_emplace(name, images_[value->name]);
      }
    }
  }

  // The section whose load address the symbol is made from, or gives; empty if there is none.
  std::string_view image_of(std::string_view symbol) const {
    const auto found = images_.find(symbol);
    return found != images_.end() ? found->second : "";
  }
  // The section inside whose braces it is set, or kNone.
  OutputId home_of(std::string_view symbol) const {
    const auto found = homes_.find(symbol);
    return found != homes_.end() ? found->second : kNone;
  }

 private:
  std::map<std::string_view, std::string_view> images_;
  std::map<std::string_view, OutputId> homes_;
};

class CopyFinder {
 public:
  CopyFinder(const StartUp& program, const Members& members, const SymbolTable& symbols)
      : inputs_(program.inputs),
        layout_(program.layout),
        is_used_(program.is_used),
        symbols_(symbols),
        names_(program.placement, program.layout) {
    const MemberSections sections(layout_);
    for (const Member& member : members.data) data_.push_back(sections.id_of(member));
    for (const Member& member : members.overlays) overlays_.insert(sections.id_of(member));
    for (SectionId id = 0; id < inputs_.sections.size(); ++id) add_uses_of(id);
  }

  std::vector<OwnCopy> find() const {
    std::vector<OwnCopy> copies;
    for (MemberId id = 0; id < data_.size(); ++id) {
      std::vector<OwnCopy> found;
      add_table_copies(id, found);
      for (const auto& [code, uses] : uses_) add_direct_copy(id, code, found);
      if (found.size() > 1) {
        throw refusal_to_unpack(section(id).name, fmt::format("both {} and {} use its load address",
                                                              describe(inputs_, found[0].code),
                                                              describe(inputs_, found[1].code)));
      }
      if (!found.empty()) copies.push_back(std::move(found[0]));
    }
    for (const OwnCopy& copy : copies) check_source_is_not_carried_on(copy, copies);
    return copies;
  }

 private:
  // The indexes of a section's relocations, by the script's symbol that they refer to.
  using Uses = std::map<SymbolId, std::vector<uint32_t>>;

  const OutputSection& section(MemberId id) const { return layout_.sections[data_[id]]; }
  uint32_t value(SymbolId id) const { return layout_.symbols[id].address; }
  std::string_view name(SymbolId id) const { return symbols_[id].name; }

  void add_uses_of(SectionId id) {
    const InputSection& user = inputs_.sections[id];
    if (!user.is_live() || !user.is_allocated()) return;
    Uses uses;
    const Relocations relocations = inputs_.relocations_of(user);
    for (uint32_t index = 0; index < relocations.size(); ++index) {
      const Referent referent = referent_of(inputs_, symbols_, relocations[index].symbol);
      if (referent.definition != Definition::script) continue;
      // Not a function that the script has given another name.
      if (referent.type != elf::SymbolType::function) uses[referent.global].push_back(index);
    }
    // ST's files begin with a list of the symbols that they need, which nothing reads.
    if (uses.empty() || (user.is_code() && !ThumbCode(inputs_, id).has_labels())) return;
    uses_[id] = std::move(uses);
  }

  // Of those that have the section's address, one that is sure to keep it. kNone if there is none.
  SymbolId start_among(const Uses& uses, MemberId member) const {
    SymbolId found = kNone;
    for (const auto& [id, indexes] : uses) {
      if (value(id) != section(member).address) continue;
      if (found == kNone || names_.home_of(name(id)) == data_[member]) found = id;
    }
    return found;
  }

  // The source is a symbol that the script ties to the load address or, failing that, one that
  // merely has its value, such as _etext.
  void add_direct_copy(MemberId member, SectionId code, std::vector<OwnCopy>& found) const {
    const Uses& uses = uses_.at(code);
    const OutputSection& image = section(member);
    OwnCopy copy{.code = code, .destination = start_among(uses, member)};
    std::vector<SymbolId> named, equal;
    std::vector<uint32_t> ends;
    for (const auto& [id, indexes] : uses) {
      const std::string_view tied_to = names_.image_of(name(id));
      if (tied_to == image.name) named.push_back(id);
      if (tied_to.empty() && value(id) == image.load_address) equal.push_back(id);
      if (!starts_data(id)) ends.push_back(value(id));
      ends.push_back(image.address + value(id));  // it may be a size
    }
    // The end of a table is often where the images begin.
    if (std::ranges::count(found, code, &OwnCopy::code) != 0) equal.clear();
    const std::vector<SymbolId>& sources = named.empty() ? equal : named;
    if (sources.empty() || (named.empty() && copy.destination == kNone)) return;
    if (copy.destination == kNone) {
      throw refuse(member, code,
                   fmt::format("refers to {}, but not to where it runs", name(named[0])));
    }
    if (named.empty() && equal.size() > 1) {
      throw refuse(member, code,
                   fmt::format("may copy it from {} or from {}", name(equal[0]), name(equal[1])));
    }
    for (const SymbolId id : sources) {
      copy.sources.insert(copy.sources.end(), uses.at(id).begin(), uses.at(id).end());
    }
    copy.destinations = uses.at(copy.destination);
    copy.members = members_up_to(ends, member, code);
    check_end_of_image_is_unused(copy);
    found.push_back(std::move(copy));
  }

  void add_table_copies(MemberId member, std::vector<OwnCopy>& found) const {
    const uint32_t start = section(member).address;
    std::map<SymbolId, std::vector<uint32_t>> ends_by_table;
    for (const size_t entry : entries_for(section(member), layout_)) {
      std::vector<uint32_t>& ends = ends_by_table[table_of(entry)];
      if (!is_table_word(layout_, entry + 2)) continue;
      const uint32_t length = layout_.records[entry + 2].value;  // in bytes or words, or the end
      ends.insert(ends.end(), {start + length, start + 4 * length, length});
    }
    for (const auto& [table, ends] : ends_by_table) {
      for (const auto& [code, uses] : uses_) {
        if (!uses.contains(table)) continue;
        found.push_back({.code = code,
                         .sources = uses.at(table),
                         .members = members_up_to(ends, member, code)});
      }
    }
  }

  // The last label before the entry that the program uses, or kNone.
  SymbolId table_of(size_t entry) const {
    for (size_t index = entry; index-- > 0;) {
      const Record& record = layout_.records[index];
      if (is_table_word(layout_, index) || std::holds_alternative<Record::Padding>(record.what)) {
        continue;
      }
      const auto* assigned = std::get_if<Record::Assigned>(&record.what);
      if (assigned == nullptr) break;
      const SymbolId id = symbols_.find(assigned->assignment->symbol);
      if (id < is_used_.size() && is_used_[id] && value(id) <= layout_.records[entry].address &&
          layout_.symbols[id].output != kNone) {
        return id;
      }
    }
    return kNone;
  }

  bool starts_data(SymbolId id) const {
    const OutputId home = names_.home_of(name(id));
    return std::ranges::count(data_, home) != 0 && layout_.sections[home].address == value(id);
  }

  // The section that runs next after this one, or kNone. A loop may run over a window unharmed.
  OutputId next_after(const OutputSection& image) const {
    OutputId next = kNone;
    for (OutputId id = 0; id < layout_.sections.size(); ++id) {
      const OutputSection& other = layout_.sections[id];
      if (!other.takes_memory() || overlays_.contains(id) || other.address <= image.address)
        continue;
      if (next == kNone || other.address < layout_.sections[next].address) next = id;
    }
    return next;
  }

  // One loop can fill neighbours that are stored as far apart as they run. It is taken to stop at
  // the first whose end is among `ends`.
  std::vector<MemberId> members_up_to(const std::vector<uint32_t>& ends, MemberId first,
                                      SectionId code) const {
    std::vector<MemberId> members{first};
    for (;;) {
      const OutputSection& last = section(members.back());
      const OutputId next = next_after(last);
      const uint32_t least = last.address + last.size - std::min(last.size - 1, kEndSlack);
      const uint32_t most = next != kNone ? layout_.sections[next].address : UINT32_MAX;
      const auto is_end = [&](uint32_t end) { return end >= least && end <= most; };
      if (std::ranges::any_of(ends, is_end)) return members;

      const MemberId follower = std::ranges::find(data_, next) - data_.begin();
      if (follower == data_.size() || section(follower).address - last.address !=
                                          section(follower).load_address - last.load_address) {
        if (members.size() == 1) return members;
        throw refuse(first, code, "copies it, and perhaps the sections after it");
      }
      members.push_back(follower);
    }
  }

  // A loop that compares its source with that would never end.
  void check_end_of_image_is_unused(const OwnCopy& copy) const {
    const OutputSection& last = section(copy.members.back());
    for (const auto& [id, indexes] : uses_.at(copy.code)) {
      const uint32_t past_end = value(id) - (last.load_address + last.size);
      const OutputId home = names_.home_of(name(id));
      const bool starts_other = !names_.image_of(name(id)).empty() ||
                                (home != kNone && layout_.sections[home].address == value(id));
      if (past_end <= kEndSlack && !starts_other) {
        throw refuse(copy.members[0], copy.code,
                     fmt::format("refers to {}, the end of its image", name(id)));
      }
    }
  }

  // Code that fills another section, and has no source for it, goes on from where it was.
  void check_source_is_not_carried_on(const OwnCopy& copy, std::span<const OwnCopy> all) const {
    for (MemberId id = 0; id < data_.size(); ++id) {
      const auto fills = [&](const OwnCopy& each) { return std::ranges::count(each.members, id); };
      const SymbolId start = start_among(uses_.at(copy.code), id);
      if (start == kNone || !starts_data(start) || std::ranges::any_of(all, fills)) continue;
      throw refuse(copy.members[0], copy.code,
                   fmt::format("also refers to {}, and may fill {} from the same source",
                               name(start), section(id).name));
    }
  }

  Error refuse(MemberId member, SectionId code, std::string_view what) const {
    return refusal_to_unpack(section(member).name,
                             fmt::format("{} {}", describe(inputs_, code), what));
  }

  const Inputs& inputs_;
  const Layout& layout_;
  const std::vector<bool>& is_used_;
  const SymbolTable& symbols_;
  ScriptNames names_;
  std::vector<OutputId> data_;
  std::set<OutputId> overlays_;
  std::map<SectionId, Uses> uses_;
};

}  // namespace

std::vector<OwnCopy> find_own_copies(const StartUp& program, const Members& members,
                                     const SymbolTable& symbols) {
  return CopyFinder(program, members, symbols).find();
}

std::vector<size_t> entries_for(const OutputSection& section, const Layout& layout) {
  std::vector<size_t> entries;
  for (size_t index = 0; index < layout.records.size(); ++index) {
    if (is_table_word(layout, index) && is_table_word(layout, index + 1) &&
        layout.records[index].value == section.load_address &&
        layout.records[index + 1].value == section.address) {
      entries.push_back(index);
    }
  }
  return entries;
}

Error refusal_to_unpack(std::string_view section, std::string why) {
  return Error(fmt::format("--compress-data cannot tell when to unpack {}", section),
               "call piggy_unpack_data in the start-up code, in place of its copies",
               {std::move(why)});
}

}  // namespace piggy::link::overlay
