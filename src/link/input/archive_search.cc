#include "link/input/archive_search.h"

#include <algorithm>
#include <optional>

#include "base/parallel.h"

namespace piggy::link {
namespace {

// Removes the first place from `cursor` on or, if there is none, the very first.
uint32_t take_next(std::set<uint32_t>& places, uint32_t cursor) {
  const auto next = places.lower_bound(cursor);
  return places.extract(next != places.end() ? next : places.begin()).value();
}

}  // namespace

void ArchiveSearch::search(Library& library) {
  flag_what_is_newly_wanted();
  const uint32_t shelf = shelve(library);
  walk(shelf);
  if (open_groups_.empty()) return;
  Group& group = groups_[open_groups_.back()];
  group.places[shelf].push_back(group.items.size());
  group.items.push_back({shelf});
}

void ArchiveSearch::take_all(Library& library, unsigned threads) {
  if (library.is_exhausted()) return;
  std::vector<std::optional<Object>> objects(library.size());
  parallel_for(objects.size(), threads, [&](size_t member) {
    if (!library.is_taken(member)) objects[member] = library.read_member(member);
  });
  size_t sections = inputs_.sections.size();
  for (const std::optional<Object>& object : objects)
    sections += object ? object->sections.size() : 0;
  if (sections > inputs_.sections.capacity()) inputs_.sections.reserve(2 * sections);
  for (uint32_t member = 0; member < objects.size(); ++member) {
    if (auto& object = objects[member]) take(library, member, std::move(*object));
  }
}

void ArchiveSearch::search_again() {
  start_group();
  for (const Shelf& shelf : shelves_) search(*shelf.library);
  end_group();
}

void ArchiveSearch::start_group() {
  open_groups_.push_back(groups_.size());
  groups_.emplace_back();
}

void ArchiveSearch::end_group() {
  const uint32_t inner = open_groups_.back();
  open_groups_.pop_back();
  flag_what_is_newly_wanted();
  walk(groups_[inner]);
  if (open_groups_.empty()) return;
  Group& outer = groups_[open_groups_.back()];
  for (const auto& [shelf, places] : groups_[inner].places) {
    outer.places[shelf].push_back(outer.items.size());
  }
  outer.items.push_back({inner, true});
}

const Library* ArchiveSearch::offering(std::string_view name) const {
  const SymbolId id = offered_names_.find(name);
  const Library* first = nullptr;
  for (uint32_t at = id == kNone ? kNone : last_offer_[id]; at != kNone; at = offers_[at].next) {
    Library* library = shelves_[offers_[at].shelf].library;
    if (!library->is_taken(library->index()[offers_[at].entry].member)) first = library;
  }
  return first;
}

uint32_t ArchiveSearch::shelve(Library& library) {
  const auto [known, is_new] = shelf_of_.try_emplace(&library, shelves_.size());
  const uint32_t shelf = known->second;
  if (!is_new) return shelf;
  shelves_.push_back({&library});
  const std::vector<Library::Entry>& index = library.index();
  for (uint32_t entry = 0; entry < index.size(); ++entry) {
    const SymbolId name = offered_names_.intern(index[entry].name, index[entry].hash);
    last_offer_.resize(offered_names_.size(), kNone);
    offers_.push_back({shelf, entry, std::exchange(last_offer_[name], offers_.size())});
    const SymbolId id = symbols_.find(index[entry].name, index[entry].hash);
    if (id != kNone && resolver_.wants(id)) flag(shelf, entry);
  }
  return shelf;
}

void ArchiveSearch::flag(uint32_t shelf, uint32_t entry) {
  if (shelves_[shelf].flagged.empty()) woken_.push_back(shelf);
  shelves_[shelf].flagged.insert(entry);
}

void ArchiveSearch::flag_what_is_newly_wanted() {
  const std::vector<SymbolId> wanted = resolver_.take_newly_wanted();
  if (offers_.empty()) return;
  for (const SymbolId id : wanted) {
    const SymbolId name = resolver_.wants(id) ? offered_names_.find(symbols_[id].name) : kNone;
    if (name == kNone) continue;
    for (uint32_t at = last_offer_[name]; at != kNone; at = offers_[at].next) {
      flag(offers_[at].shelf, offers_[at].entry);
    }
  }
}

void ArchiveSearch::walk(uint32_t shelf) {
  auto& [library, flagged] = shelves_[shelf];
  for (uint32_t cursor = 0; !flagged.empty(); ++cursor) {
    cursor = take_next(flagged, cursor);
    consider(*library, library->index()[cursor]);
  }
}

void ArchiveSearch::walk(const Group& group) {
  std::set<uint32_t> due;
  uint32_t cursor = 0;
  const auto schedule = [&](uint32_t shelf) {
    const auto found = group.places.find(shelf);
    if (found == group.places.end() || shelves_[shelf].flagged.empty()) return;
    const auto next = std::ranges::lower_bound(found->second, cursor);
    due.insert(next != found->second.end() ? *next : found->second.front());
  };
  for (const auto& [shelf, places] : group.places) schedule(shelf);
  for (size_t seen = woken_.size(); !due.empty();) {
    const uint32_t place = take_next(due, cursor);
    cursor = place + 1;
    const Group::Item item = group.items[place];
    item.is_group ? walk(groups_[item.index]) : walk(item.index);
    for (; seen < woken_.size(); ++seen) schedule(woken_[seen]);
  }
}

void ArchiveSearch::consider(Library& library, const Library::Entry& entry) {
  const SymbolId id = symbols_.find(entry.name, entry.hash);
  if (library.is_taken(entry.member) || !resolver_.wants(id)) return;
  if (symbols_[id].definition == Definition::common && !initialises(library, entry)) return;
  Object object = library.read_member(entry.member);
  object.file.wanted_for = id;
  object.file.wanted_by = symbols_[id].file;
  take(library, entry.member, std::move(object));
  flag_what_is_newly_wanted();
}

// A common symbol brings in only a member that gives the variable a value.
bool ArchiveSearch::initialises(const Library& library, const Library::Entry& entry) {
  const auto [known, is_new] = variables_.try_emplace({&library, entry.member});
  if (is_new) {
    const ObjectFile file = library.read_member(entry.member).file;
    for (const SymbolEntry& each : file.symbols.subspan(file.first_global)) {
      if (binding_of(each) != elf::Binding::weak && type_of(each) != elf::SymbolType::function &&
          each.section != elf::kCommonIndex && each.section != elf::kUndefinedIndex) {
        known->second.emplace(file.name_of(each));
      }
    }
  }
  return known->second.contains(std::string(entry.name));
}

void ArchiveSearch::take(Library& library, uint32_t member, Object object) {
  library.take(member);
  if (library.is_thin()) inputs_.paths.push_back(library.path_of(member));
  resolver_.add(std::move(object));
}

}  // namespace piggy::link
