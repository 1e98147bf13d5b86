#include "link/arm/moving.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "elf/writer.h"

namespace piggy::link::arm {
namespace {

enum Part : uint32_t { kSymbols, kNames, kHash, kDynamic };

constexpr uint32_t kDynamicEntries = 12;
// One bucket and one chain, both empty.
const std::vector<Le32> kEmptyHash = {1, 1, 0, 0};

bool gives_address(Formula formula) {
  return formula == Formula::absolute || formula == Formula::plain_absolute ||
         formula == Formula::got_origin || formula == Formula::entry_absolute;
}

bool is_within_program(uint32_t address, const Layout& layout) {
  uint64_t low = UINT64_MAX;
  uint64_t high = 0;
  for (const OutputSection& section : layout.sections) {
    if (!section.is_allocated() && section.address == 0) continue;
    low = std::min<uint64_t>({low, section.address, section.load_address});
    high = std::max(high, uint64_t{std::max(section.address, section.load_address)} + section.size);
  }
  return address >= low && address <= high;
}

}  // namespace

bool MovingTables::is_moved(const Relocation& relocation) const {
  const RelocationType& type = relocation_type(relocation.type);
  return type.field == Field::word && gives_address(formula_of(type, options_));
}

std::vector<std::string_view> MovingTables::holders(const Inputs& inputs) const {
  std::vector<std::string_view> names;
  for (SectionId id = 0; id < inputs.sections.size(); ++id) {
    const InputSection& section = inputs.sections[id];
    if (!section.is_live() || !section.is_allocated()) continue;
    bool holds = id == got_.table();
    for (const Relocation relocation : inputs.relocations_of(section))
      holds = holds || is_moved(relocation);
    if (holds) names.push_back(section.name);
  }
  return names;
}

Edits MovingTables::create(const Inputs& inputs, SymbolTable& symbols) {
  using elf::SectionType;
  Edits edits;
  const auto add = [&](std::string_view name, SectionType type, uint32_t entry_size,
                       uint32_t count) {
    const uint64_t flags =
        elf::kSectionAlloc | (type == SectionType::dynamic ? elf::kSectionWrite : 0);
    edits.added.push_back({.name = name,
                           .file = inputs.synthetic_file(),
                           .type = type,
                           .flags = static_cast<uint32_t>(flags),
                           .size = entry_size * count,
                           .alignment = std::min(entry_size, 4U),
                           .entry_size = entry_size});
    return static_cast<SectionId>(inputs.sections.size() + edits.added.size() - 1);
  };
  first_ = add(".dynsym", SectionType::dynsym, sizeof(SymbolEntry), 1);
  add(".dynstr", SectionType::strtab, 1, 1);
  add(".hash", SectionType::hash, 4, kEmptyHash.size());
  add(".dynamic", SectionType::dynamic, 8, kDynamicEntries);
  for (const std::string_view name : holders(inputs)) {
    if (table_for_.contains(name)) continue;
    table_for_[name] = add(names_.emplace_back(fmt::format(".rel{}", name)), SectionType::rel,
                           sizeof(RelocationRecord), 0);
  }

  Symbol& symbol = symbols[symbols.intern("_DYNAMIC")];
  if (!symbol.is_defined()) {
    symbol = {.name = symbol.name,
              .section = first_ + kDynamic,
              .file = inputs.synthetic_file(),
              .definition = Definition::section,
              .type = elf::SymbolType::object,
              .visibility = elf::Visibility::hidden,
              .referenced = symbol.referenced};
  }
  return edits;
}

Edits MovingTables::drop_unused(const Inputs& inputs) const {
  auto unused = table_for_;
  for (const std::string_view name : holders(inputs)) unused.erase(name);
  Edits edits;
  for (const auto& [name, table] : unused) edits.fates.emplace_back(table, Fate::dropped);
  return edits;
}

Changes MovingTables::resize(const View& view, Diagnostics&) {
  const Addresses& addresses = view.addresses;
  const Inputs& inputs = addresses.inputs();
  for (auto& [table, words] : words_) words.clear();
  // A weak symbol that nothing defines stays 0.
  const auto add = [&](const Word& word) {
    const SectionId table = table_for_.at(inputs.sections[word.section].name);
    if (inputs.sections[table].is_live() &&
        addresses.of(word.symbol).status == Target::Status::present) {
      words_[table].push_back(word);
    }
  };
  for (SectionId id = 0; id < inputs.sections.size(); ++id) {
    if (!inputs.sections[id].is_live() || !inputs.sections[id].is_allocated()) continue;
    for (const Relocation relocation : addresses.relocations_of(id)) {
      if (is_moved(relocation)) add({id, relocation.offset, relocation.symbol});
    }
  }
  for (const auto& [offset, symbol] : got_.addresses()) add({got_.table(), offset, symbol});

  Changes changes;
  for (const auto& [table, words] : words_) {
    const uint32_t size = words.size() * sizeof(RelocationRecord);
    if (size != inputs.sections[table].size) changes.edits.sizes.emplace_back(table, size);
  }
  return changes;
}

// It can describe one run of entries. If a script has set some apart, that is the longest.
Bytes MovingTables::dynamic_section(const Addresses& addresses) const {
  std::map<uint32_t, uint32_t> runs;
  for (const auto& [table, words] : words_)
    runs[addresses.of_section(table)] += addresses.inputs().sections[table].size;
  std::pair<uint32_t, uint32_t> run;
  std::pair<uint32_t, uint32_t> longest;
  for (const auto& [address, size] : runs) {
    run = address == run.first + run.second ? std::pair(run.first, run.second + size)
                                            : std::pair(address, size);
    if (run.second > longest.second) longest = run;
  }
  enum Tag : uint32_t {
    null = 0,
    hash = 4,
    strtab,
    symtab,
    strsz = 10,
    syment,
    rel = 17,
    relsz,
    relent,
    textrel = 22,
    relcount = 0x6ffffffa,
    flags_1
  };
  constexpr uint32_t kIsPie = 0x08000000;
  const bool changes_constants = std::ranges::any_of(words_, [&](const auto& table) {
    return !table.second.empty() &&
           !addresses.inputs().sections[table.second.front().section].is_writable();
  });
  const auto part = [&](Part which) { return addresses.of_section(first_ + which); };
  const std::pair<Tag, uint32_t> entries[kDynamicEntries] = {
      {hash, part(kHash)},
      {strtab, part(kNames)},
      {symtab, part(kSymbols)},
      {strsz, 1},
      {syment, sizeof(SymbolEntry)},
      {rel, longest.first},
      {relsz, longest.second},
      {relent, sizeof(RelocationRecord)},
      {relcount, longest.second / sizeof(RelocationRecord)},
      {flags_1, kIsPie},
      {changes_constants ? textrel : null, 0},
      {null, 0}};
  std::vector<Le32> words;
  for (const auto& [tag, value] : entries)
    words.insert(words.end(), {static_cast<uint32_t>(tag), value});
  return elf::bytes_of_all(words).copy();
}

void MovingTables::write(const View& view, Made& made) const {
  for (const auto& [table, words] : words_) {
    std::vector<RelocationRecord> records;
    for (const Word& word : words)
      records.push_back({view.addresses.of_section(word.section) + word.offset, kRelative});
    made.contents[table] = elf::bytes_of_all(records).copy();
  }
  made.contents[first_ + kHash] = elf::bytes_of_all(kEmptyHash).copy();
  made.contents[first_ + kDynamic] = dynamic_section(view.addresses);
}

void MovingTables::check(const Addresses& addresses, Diagnostics& diagnostics) const {
  const Inputs& inputs = addresses.inputs();
  std::set<FileId> reported;
  for (SectionId id = 0; id < inputs.sections.size() && reported.size() < kMostReports; ++id) {
    const InputSection& section = inputs.sections[id];
    if (!section.is_live() || !section.is_allocated()) continue;
    for (const Relocation relocation : addresses.relocations_of(id)) {
      const RelocationType& type = relocation_type(relocation.type);
      if (type.formula != Formula::absolute || type.field == Field::word ||
          addresses.of(relocation.symbol).output == kNone ||
          !reported.insert(section.file).second) {
        continue;
      }
      diagnostics.add({Severity::error,
                       fmt::format("{}: the address of {} is built into instructions, so it would "
                                   "not move with the program",
                                   describe(inputs, id, relocation.offset),
                                   demangled(addresses.name_of(relocation.symbol))),
                       {},
                       "compile the file with -fPIE or -mword-relocations, or link without -pie"});
    }
  }

  std::set<std::string> numbers;
  for (const auto& [table, words] : words_) {
    for (const Word& word : words) {
      const Target target = addresses.of(word.symbol);
      if (target.output == kNone && numbers.size() < kMostReports &&
          !is_within_program(target.address, addresses.layout())) {
        numbers.insert(fmt::format("{} = {:#x}", addresses.name_of(word.symbol), target.address));
      }
    }
  }
  if (numbers.empty()) return;
  diagnostics.add({Severity::note,
                   "these symbols lie outside the program and yet move with it, as with GNU ld",
                   {numbers.begin(), numbers.end()},
                   "for a device's address or a size, use a constant of the source"});
}

}  // namespace piggy::link::arm
