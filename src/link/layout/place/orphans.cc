// An orphan joins an output section of its own name if there is a fitting one. Otherwise it gets
// a new one, after the section that is usual for its kind (.text for code, and so on) or, failing
// that, after the last that is most like it. Later orphans of a kind follow the earlier ones.
#include "link/layout/place/orphans.h"

#include <algorithm>
#include <array>
#include <list>
#include <optional>

namespace piggy::link {
namespace {

using namespace trait;

constexpr Traits kStored = kAllocated | kLoaded | kContent;

enum OrphanKind : uint8_t {
  kText,
  kRodata,
  kTls,
  kWritable,
  kZeros,
  kNote,
  kRelocations,
  kUnallocated,
  kKindCount
};

struct Home {
  std::string_view name;
  Traits traits;  // assumed for a section of that name that has no input
};

constexpr std::array<Home, kKindCount> kHomes = {{{".text", kStored | kReadOnly | kCode},
                                                  {".rodata", kStored | kReadOnly | kData},
                                                  {".tdata", kStored | kData | kThreadLocal},
                                                  {".data", kStored | kData},
                                                  {".bss", kAllocated},
                                                  {".interp", kStored | kReadOnly | kData},
                                                  {".rel.dyn", 0},
                                                  {".comment", kContent}}};

// Debug information has no kind: it goes at the end.
std::optional<OrphanKind> kind_of(Traits traits, elf::SectionType type) {
  if (!(traits & kAllocated)) return traits & kDebug ? std::nullopt : std::optional(kUnallocated);
  if ((traits & kLoaded) && type == elf::SectionType::note) return kNote;
  if (traits & kThreadLocal) return kTls;
  if (!(traits & kLoaded)) return kZeros;
  if (!(traits & kReadOnly)) return kWritable;
  if (type == elf::SectionType::rel) return kRelocations;
  return traits & kCode ? kText : kRodata;
}

// The traits that a neighbour must share, when none shares them all.
Traits essential(Traits traits) {
  if (!(traits & kAllocated)) return kDebug;
  if (traits & kCode) return kStored | kCode | kThreadLocal;
  if (traits & kReadOnly) return kStored | kReadOnly;
  if (traits & kContent) return kStored | kThreadLocal;
  return kAllocated;
}

bool is_loaded_note(const PlacedSection& section) {
  return section.type == elf::SectionType::note && (section.traits & kLoaded);
}

// As far as it is known before any expression is evaluated.
uint64_t alignment_of(const PlacedSection& section) {
  const bool is_written = section.statement && section.statement->alignment;
  return std::max<uint64_t>(section.alignment,
                            is_written ? section.statement->alignment->number : 1);
}

class OrphanPlacer {
 public:
  OrphanPlacer(std::span<const Orphan> orphans, const Options& options, Draft& draft)
      : options_(options), draft_(draft) {
    for (const Orphan& orphan : orphans) {
      if (orphan.section->is_writable())
        writable_.try_emplace(orphan.section->name, orphan.section);
    }
    for (const uint32_t index : draft.births) list(index, listing_.end());
    anchors_.fill(kNone);
    last_orphans_.fill(kNone);
  }

  uint32_t place(const Orphan& orphan) {
    const InputSection input = orphan.id != kNone ? as_orphan(*orphan.section) : *orphan.section;
    uint32_t index = kNone;
    if (input.name == "COMMON") {
      index = draft_.home_of_commons != kNone ? draft_.home_of_commons : draft_.find(".bss");
      if (index == kNone) {
        index = draft_.add({.name = ".bss", .region = kOutsideRegions}, draft_.statements.end());
      }
    } else if (!options_.unique_orphans && !is_unique(input, options_)) {
      index = find_by_name(input, orphan.variety);
    }
    if (index == kNone) {
      index = add_section(input, orphan.is_signature);
      if (options_.relocatable)
        varieties_[index] = is_unique(input, options_) ? kNone : orphan.variety;
    }

    PlacedSection& output = draft_.sections[index];
    if (!listed_at_.contains(index)) list(index, listing_.end());
    absorb(output, input, orphan.kept);
    if (orphan.id != kNone) list_of_orphans(output).sections.push_back(orphan.id);
    return index;
  }

 private:
  using Listing = std::list<uint32_t>;

  // Beside which section an orphan goes for the sake of notes.
  struct Beside {
    uint32_t section;
    bool is_before;
  };

  void list(uint32_t index, Listing::iterator before) {
    listed_at_[index] = listing_.insert(before, index);
  }

  static InputList& list_of_orphans(PlacedSection& output) {
    auto* list =
        output.commands.empty() ? nullptr : std::get_if<InputList>(&output.commands.back());
    if (list && !list->description) return *list;
    return std::get<InputList>(output.commands.emplace_back(InputList{}));
  }

  uint32_t find_by_name(const InputSection& input, uint32_t variety) const {
    uint32_t unused = kNone;
    for (const uint32_t index : draft_.named(input.name)) {
      const PlacedSection& output = draft_.sections[index];
      if (const auto own = varieties_.find(index);
          own != varieties_.end() && own->second != variety)
        continue;
      const bool is_alike = ((output.traits ^ traits_of(input)) & (kAllocated | kLoaded)) == 0 &&
                            output.type == input.type;
      if (!output.exists) {
        unused = index;
      } else if (output.traits == 0 || is_alike) {
        return index;
      }
    }
    return unused;
  }

  uint32_t add_section(const InputSection& input, bool goes_last) {
    Traits traits = traits_of(input);
    const auto namesake = writable_.find(input.name);
    if (namesake != writable_.end() && namesake->second->type == input.type &&
        namesake->second->is_allocated() == input.is_allocated()) {
      traits &= ~kReadOnly;
    }
    PlacedSection output{.name = input.name};
    if (!input.is_allocated() || options_.relocatable) output.forced_address = 0;
    const std::optional<OrphanKind> kind = kind_of(traits, input.type);
    if (!kind || goes_last) return draft_.add(std::move(output), draft_.statements.end());

    const uint32_t anchor = find_anchor(*kind, traits, input.type);
    if (anchor != kNone && input.is_allocated()) {
      const PlacedSection& model = draft_.sections[anchor];
      output.load_region = model.load_region;
      const bool has_region = model.region != kNone && model.region != kOutsideRegions;
      output.region = has_region ? model.region : model.load_region;
      output.segments = model.segments;
    }
    uint32_t& last = last_orphans_[*kind];
    auto in_listing = listed_after(last == kNone ? anchor : last);
    const std::optional<Beside> beside =
        *kind == kNote ? among_notes(input) : past_notes(in_listing);
    uint32_t after = last == kNone ? anchor : last;
    if (beside) {
      after = beside->is_before ? draft_.previous(beside->section) : beside->section;
      in_listing = std::next(listed_at_.at(beside->section), beside->is_before ? 0 : 1);
    }
    if (after != kNone && input.is_allocated()) {
      const PlacedSection& before = draft_.sections[after];
      output.after_member =
          before.overlay && !before.is_last_member() ? after : before.after_member;
    }
    const bool follows_last = last != kNone && !beside;
    last = draft_.add(std::move(output),
                      follows_last ? std::next(draft_.place_of(last)) : draft_.place_after(after));
    list(last, in_listing);
    return last;
  }

  Listing::iterator listed_after(uint32_t section) {
    while (section != kNone && !draft_.sections[section].exists) section = draft_.previous(section);
    return section == kNone ? listing_.begin() : std::next(listed_at_.at(section));
  }

  uint32_t find_anchor(OrphanKind kind, Traits traits, elf::SectionType type) {
    uint32_t& anchor = anchors_[kind];
    if (anchor == kNone) anchor = draft_.find(kHomes[kind].name);
    if (anchor == kNone && kind == kRelocations) anchor = last_having(kAllocated | kReadOnly);
    constexpr Traits kAll = kStored | kReadOnly | kCode | kThreadLocal;
    if (anchor == kNone) anchor = last_sharing(kAll, traits, type);
    if (anchor != kNone) return anchor;

    // These are second best, so the next orphan of the kind looks again.
    if (!(traits & kAllocated)) return last_sharing(kDebug, traits, std::nullopt);
    const bool is_tls = (traits & (kThreadLocal | kCode | kReadOnly)) == kThreadLocal;
    uint32_t found =
        is_tls ? beside_thread_local(traits) : last_sharing(essential(traits), traits, type);
    if (found != kNone || is_tls) return found;
    found = last_sharing(kAll, traits, std::nullopt);
    return found != kNone ? found : last_sharing(essential(traits), traits, std::nullopt);
  }

  Traits apparent_traits(const PlacedSection& section) const {
    if (section.exists) return section.traits;
    if (section.statement && section.statement->type == script::SectionType::no_load) return 0;
    for (const Home& home : kHomes) {
      if (home.name == section.name) return home.traits;
    }
    return 0;
  }

  uint32_t last_sharing(Traits mask, Traits traits, std::optional<elf::SectionType> type) const {
    for (auto it = draft_.statements.rbegin(); it != draft_.statements.rend(); ++it) {
      const auto* index = std::get_if<uint32_t>(&*it);
      if (!index) continue;
      const PlacedSection& section = draft_.sections[*index];
      if (type && section.exists && section.type != *type) continue;
      if (((apparent_traits(section) ^ traits) & mask) == 0) return *index;
    }
    return kNone;
  }

  uint32_t last_having(Traits traits) const {
    uint32_t found = kNone;
    for (const PlacedStatement& statement : draft_.statements) {
      const auto* index = std::get_if<uint32_t>(&statement);
      if (index && (draft_.sections[*index].traits & traits) == traits) found = *index;
    }
    return found;
  }

  // Thread-local sections must be adjacent, those with contents first.
  uint32_t beside_thread_local(Traits traits) const {
    uint32_t found = kNone;
    bool is_in_run = false;
    for (const PlacedStatement& statement : draft_.statements) {
      const auto* index = std::get_if<uint32_t>(&statement);
      if (!index) continue;
      const Traits other = apparent_traits(draft_.sections[*index]);
      const bool is_tls = (other & kThreadLocal) && (other & kAllocated);
      if (is_tls ? !(other & kLoaded) && (traits & kLoaded) : is_in_run) break;
      if (is_tls || (other & kStored) == kStored) found = *index;
      is_in_run = is_tls;
    }
    return found;
  }

  // Notes stay together, by falling alignment, so that few segments can describe them.
  std::optional<Beside> among_notes(const InputSection& input) {
    std::optional<Beside> beside;
    for (const uint32_t index : listing_) {
      const PlacedSection& section = draft_.sections[index];
      if (!is_loaded_note(section)) {
        if (beside) break;
      } else if (alignment_of(section) >= input.alignment) {
        beside = {index, false};
      } else if (!beside) {
        beside = {index, true};
      }
    }
    has_grouped_notes_ = beside.has_value();
    return beside;
  }

  // What would come just before a note comes after the last one.
  std::optional<Beside> past_notes(Listing::iterator next) const {
    const auto is_note = [&](uint32_t index) { return is_loaded_note(draft_.sections[index]); };
    if (!has_grouped_notes_ || next == listing_.end() || !is_note(*next)) return std::nullopt;
    return Beside{*std::find_if(listing_.rbegin(), listing_.rend(), is_note), false};
  }

  const Options& options_;
  Draft& draft_;
  std::unordered_map<std::string_view, const InputSection*> writable_;
  // The sections that exist, in the order in which GNU ld lists them. It is that of the script but
  // for those that an expression, or an orphan of their name, calls into being out of turn.
  Listing listing_;
  std::unordered_map<uint32_t, Listing::iterator> listed_at_;
  std::unordered_map<uint32_t, uint32_t> varieties_;  // of the output sections made here
  bool has_grouped_notes_ = false;
  std::array<uint32_t, kKindCount> anchors_;
  std::array<uint32_t, kKindCount> last_orphans_;
};

}  // namespace

std::vector<uint32_t> place_orphans(std::span<const Orphan> orphans, const Options& options,
                                    Draft& draft) {
  OrphanPlacer placer(orphans, options, draft);
  std::vector<uint32_t> outputs;
  outputs.reserve(orphans.size());
  for (const Orphan& orphan : orphans) outputs.push_back(placer.place(orphan));
  return outputs;
}

}  // namespace piggy::link
