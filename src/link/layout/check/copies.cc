// Start-up code copies sections from flash to RAM, between symbols that the script defines. The
// linker cannot read that code, but it can see when the symbols do not describe the sections.
#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "base/text.h"
#include "link/layout/check/checks.h"

namespace piggy::link {
namespace {

constexpr uint32_t kWord = 4;

// What vendors call the source of the copy, without leading and trailing underscores.
constexpr std::string_view kSourceNames[] = {
    "sidata",   "etext",    "data_load",   "data_load_start", "data_loadaddr",
    "data_lma", "data_rom", "data_source", "data_rom_start",  "textdata"};

std::string plain_name(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
  return lower_case(name.substr(0, name.find_last_not_of('_') + 1));
}

class CopyChecker {
 public:
  CopyChecker(const Layout& layout, const Placement& placement, const SymbolTable& symbols,
              Diagnostics& diagnostics)
      : layout_(layout), placement_(placement), symbols_(symbols), diagnostics_(diagnostics) {
    for (const Record& record : layout.records) {
      if (std::holds_alternative<const script::Data*>(record.what) || used_assignment(record)) {
        known_addresses_.insert(record.value);
      }
    }
    runs_from_flash_ = std::ranges::any_of(layout.sections, [](const OutputSection& section) {
      return section.is_loaded() && !is_copied(section) && (section.flags & elf::kSectionExecute);
    });
  }

  void run(bool overlays_are_managed) {
    const OutputSection* last = nullptr;
    for (size_t i = 0; i < layout_.records.size(); ++i) {
      const auto* start = std::get_if<Record::Output>(&layout_.records[i].what);
      if (!start || start->output == kNone) continue;
      const OutputSection& section = layout_.sections[start->output];
      if (!placement_.sections[section.placed].statement) check_writable_orphan(section);
      if (!is_copied(section)) continue;
      const PlacedSection& placed = placement_.sections[section.placed];
      // The overlay manager copies from any address.
      if (!placed.overlay || !overlays_are_managed) check_alignment(section);
      if (!placed.overlay && !known_addresses_.contains(section.load_address)) {
        if (!placed.statement) {
          check_orphan(section, i);
        } else if (!last && (section.flags & elf::kSectionWrite)) {
          check_source_symbol(section);
        }
      }
      if (!placed.overlay) last = &section;
    }
  }

 private:
  static bool is_copied(const OutputSection& section) {
    return section.is_loaded() && section.load_address != section.address;
  }

  // The assignment, if the record is one of a symbol that the program uses.
  const script::Assignment* used_assignment(const Record& record) const {
    const auto* assigned = std::get_if<Record::Assigned>(&record.what);
    if (!assigned || !assigned->happened || assigned->assignment->moves_dot()) return nullptr;
    return symbols_[symbols_.find(assigned->assignment->symbol)].referenced ? assigned->assignment
                                                                            : nullptr;
  }

  void check_alignment(const OutputSection& section) {
    const PlacedSection& placed = placement_.sections[section.placed];
    if (section.alignment < kWord || section.load_address % kWord == 0 || placed.stored_size)
      return;
    diagnostics_.add(script::diagnose(
        Severity::warning, placed.location(),
        fmt::format("{} is word-aligned but loads at {:#010x}, so copying it by words can fault",
                    section.name, section.load_address),
        placed.overlay || placed.written_load_address()
            ? "end the section that is loaded before it with `. = ALIGN(4);`"
            : fmt::format("write `{} : ALIGN(4) {{`, which aligns the load address too",
                          section.name)));
  }

  void check_source_symbol(const OutputSection& section) {
    const script::Assignment* suspect = nullptr;
    uint32_t value = 0;
    for (const Record& record : layout_.records) {
      const script::Assignment* assignment = used_assignment(record);
      if (!assignment || std::find(std::begin(kSourceNames), std::end(kSourceNames),
                                   plain_name(assignment->symbol)) == std::end(kSourceNames)) {
        continue;
      }
      if (!suspect || plain_name(suspect->symbol) == "etext") {
        suspect = assignment;
        value = record.value;
      }
    }
    // A kernel is mapped at another address as a whole, and its _etext is just the end of the code.
    if (!suspect || is_in_copied_section(value)) return;
    diagnostics_.add(script::diagnose(
        Severity::warning, suspect->location,
        fmt::format("{} is {:#010x}, but {} loads at {:#010x}, so start-up code that copies from "
                    "there gets the wrong bytes",
                    suspect->symbol, value, section.name, section.load_address),
        fmt::format("write `{} = LOADADDR({});`", suspect->symbol, section.name)));
  }

  bool is_in_copied_section(uint32_t address) const {
    return std::any_of(layout_.sections.begin(), layout_.sections.end(), [&](const auto& section) {
      return is_copied(section) && address - section.address <= section.size;
    });
  }

  void check_writable_orphan(const OutputSection& section) {
    if (section.region == kNone || !section.takes_memory() ||
        !(section.flags & elf::kSectionWrite) || section.type != elf::SectionType::progbits) {
      return;
    }
    const Region& region = layout_.regions[section.region];
    const uint8_t attributes = region.declaration->attributes;
    if (!(attributes & script::MemoryRegion::kReadOnly) ||
        (attributes & script::MemoryRegion::kData))
      return;
    diagnostics_.warn(
        fmt::format("the script does not place {}, so it is in {}, where it cannot be written",
                    section.name, region.name()),
        advice_for(section));
  }

  static std::string advice_for(const OutputSection& orphan) {
    return fmt::format("add *({}) to the output section for initialised data", orphan.name);
  }

  // The highest value, from this record on, of a symbol for the end of the data.
  uint64_t end_of_data_from(size_t position) {
    if (!ends_of_data_.empty()) return ends_of_data_[position];
    ends_of_data_.resize(layout_.records.size() + 1);
    for (size_t i = layout_.records.size(); i-- > 0;) {
      const script::Assignment* assignment = used_assignment(layout_.records[i]);
      const std::string name = assignment ? plain_name(assignment->symbol) : "";
      const bool is_end =
          name == "edata" || (name.find("data") != name.npos && name.ends_with("end"));
      ends_of_data_[i] = std::max(ends_of_data_[i + 1], is_end ? layout_.records[i].value : 0);
    }
    return ends_of_data_[position];
  }

  // It is copied along with .data if the symbol for the end of that comes after it.
  void check_orphan(const OutputSection& section, size_t position) {
    if (!(section.flags & elf::kSectionWrite) || !runs_from_flash_ || known_addresses_.empty() ||
        end_of_data_from(position) >= uint64_t{section.address} + section.size) {
      return;
    }
    diagnostics_.warn(
        fmt::format("the script does not place {}, so start-up code will not copy it to {:#010x}",
                    section.name, section.address),
        advice_for(section));
  }

  const Layout& layout_;
  const Placement& placement_;
  const SymbolTable& symbols_;
  Diagnostics& diagnostics_;
  // What the program can learn from the script, through symbols or a table of LONGs.
  std::unordered_set<uint32_t> known_addresses_;
  bool runs_from_flash_ = false;
  std::vector<uint64_t> ends_of_data_;
};

}  // namespace

void check_copies(const Layout& layout, const Placement& placement, const SymbolTable& symbols,
                  bool overlays_are_managed, Diagnostics& diagnostics) {
  CopyChecker(layout, placement, symbols, diagnostics).run(overlays_are_managed);
}

}  // namespace piggy::link
