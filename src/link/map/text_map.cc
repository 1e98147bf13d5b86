#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "link/map/map.h"
#include "link/map/overlay_tables.h"
#include "link/map/region_use.h"

namespace piggy::link {
namespace {

class TextMap {
 public:
  explicit TextMap(const MapSubject& subject)
      : subject_(subject), inputs_(subject.inputs), layout_(subject.layout) {
    for (const ObjectFile& file : inputs_.files) file_names_.push_back(printable(to_string(file)));
    for (SymbolId id = 0; id < subject.symbols.size(); ++id) {
      const Symbol& symbol = subject.symbols[id];
      if (symbol.definition != Definition::section) continue;
      symbols_.push_back({symbol.section, symbol.value, id});
    }
    std::sort(symbols_.begin(), symbols_.end());
  }

  std::string write() && {
    write_archive_members();
    write_discarded();
    write_regions();
    text_ += "\nLinker script and memory map\n\n";
    for (const std::string& path : inputs_.paths) print("LOAD {}\n", printable(path));
    for (const Record& record : layout_.records) {
      std::visit([&](const auto& what) { write(record, what); }, record.what);
    }
    print("OUTPUT({} elf32-littlearm)\n", printable(subject_.output));
    // After OUTPUT, where programs that read GNU ld's maps have stopped looking for sections.
    const std::vector<Table> tables = overlay_tables(subject_.overlays);
    for (const Table& table : tables) text_ += to_text(table);
    if (!tables.empty() && !layout_.regions.empty()) text_ += to_text(regions_with_images());
    return std::move(text_);
  }

 private:
  using PlacedSymbol = std::tuple<SectionId, uint32_t, SymbolId>;

  template <class... Values>
  void print(fmt::format_string<Values...> format, Values&&... values) {
    text_ += fmt::format(format, std::forward<Values>(values)...);
  }

  // A name that comes too near the next column gets a line of its own.
  void first_column(const std::string& name, size_t width = 16) {
    if (name.size() + 1 < width) {
      print("{:{}}", name, width);
    } else {
      print("{}\n{:{}}", name, "", width);
    }
  }

  void extent(uint32_t address, uint32_t size) { print("{:#010x} {:#10x}", address, size); }

  void input_line(const InputSection& section, uint32_t address) {
    first_column(" " + printable(section.name));
    extent(address, section.size);
    print(" {}\n", file_names_[section.file]);
  }

  void write_archive_members() {
    const char* heading = "Archive member included to satisfy reference by file (symbol)\n\n";
    for (FileId id = 0; id < inputs_.files.size(); ++id) {
      const ObjectFile& file = inputs_.files[id];
      if (file.archive.empty()) continue;
      text_ += std::exchange(heading, "");
      first_column(file_names_[id], 30);
      if (file.wanted_by != kNone) print("{} ", file_names_[file.wanted_by]);
      print("({})\n",
            file.wanted_for != kNone ? subject_.name_of(file.wanted_for) : "--whole-archive");
    }
  }

  void write_discarded() {
    const char* heading = "\nDiscarded input sections\n\n";
    for (const InputSection& section : inputs_.sections) {
      if (section.is_live() || section.fate == Fate::dropped) continue;
      text_ += std::exchange(heading, "");
      input_line(section, 0);
    }
  }

  static std::string letters_of(uint8_t attributes) {
    using Declared = script::MemoryRegion;
    constexpr std::pair<uint8_t, char> kLetters[] = {{Declared::kAllocated, 'a'},
                                                     {Declared::kCode, 'x'},
                                                     {Declared::kReadOnly, 'r'},
                                                     {Declared::kData, 'w'},
                                                     {Declared::kLoaded, 'l'}};
    std::string letters;
    for (const auto& [attribute, letter] : kLetters) {
      if ((attributes & attribute) != 0) letters += letter;
    }
    return letters;
  }

  void write_regions() {
    print("\nMemory Configuration\n\n{:17}{:19}{:19}Attributes\n", "Name", "Origin", "Length");
    for (const Region& region : layout_.regions) {
      std::string letters = letters_of(region.declaration->attributes);
      if (const uint8_t negated = region.declaration->negated_attributes) {
        letters += (letters.empty() ? "!" : " !") + letters_of(negated);
      }
      print("{:16} {:#010x}         {:#010x}{}\n", printable(region.name()), region.origin,
            region.length, letters.empty() ? "" : "         " + letters);
    }
    text_ += "*default*        0x00000000         0xffffffff\n";
  }

  Table regions_with_images() const {
    Table table = {"Regions, counting their load images",
                   "<>>>",
                   {{"Region", "Size", "Used", "Of that, images"}}};
    for (const auto& [region, used, images] : region_use(layout_)) {
      table.rows.push_back(
          {region->name(), with_commas(region->length), with_commas(used), with_commas(images)});
    }
    return table;
  }

  void write(const Record&, const Record::Output& start) {
    const std::string name = printable(subject_.placement.sections[start.placed].name);
    text_ += '\n';
    output_ = start.output != kNone ? &layout_.sections[start.output] : nullptr;
    if (output_ == nullptr) return print("{}\n", name);
    first_column(name);
    extent(output_->address, output_->size);
    if (output_->load_address != output_->address) {
      print(" load address {:#010x}", output_->load_address);
    }
    text_ += '\n';
  }

  // The stream is a section of its own in the file, and so it is here.
  void write(const Record&, Record::OutputEnd) {
    if (output_ == nullptr || !output_->is_packed()) return;
    text_ += '\n';
    first_column(printable(output_->name) + ".packed");
    extent(output_->load_address, output_->stored_size);
    text_ += '\n';
  }

  void write(const Record& record, Record::Run run) {
    uint32_t address = record.address;
    for (const SectionId input : run.sections) {
      if (!inputs_.sections[input].is_live()) continue;
      input_line(inputs_.sections[input], address);
      for (auto at = std::lower_bound(symbols_.begin(), symbols_.end(), PlacedSymbol{input, 0, 0});
           at != symbols_.end() && std::get<0>(*at) == input; ++at) {
        const auto [section, offset, id] = *at;
        print("{:16}{:#010x}{:16}{}\n", "", address + offset, "", subject_.name_of(id));
      }
      address += inputs_.sections[input].size;
    }
  }

  void write(const Record& record, Record::Padding padding) {
    first_column(" *fill*");
    extent(record.address, record.size);
    text_ += ' ';
    if (padding.patch != kNone && output_ != nullptr) {
      for (const uint8_t byte : output_->patches[padding.patch].pattern) print("{:02x}", byte);
    }
    text_ += '\n';
  }

  void statement(const std::string& value, const std::string& text) {
    print("{:16}{:34}{}\n", "", value, printable(text));
  }

  void write(const Record& record, Record::Assigned assigned) {
    statement(assigned.happened ? fmt::format("{:#010x}", static_cast<uint32_t>(record.value))
                                : "[!provide]",
              to_string(*assigned.assignment));
  }

  void write(const Record& record, const script::Assertion* assertion) {
    statement(fmt::format("{:#010x}", static_cast<uint32_t>(record.value)),
              to_string(assertion->check));
  }

  void write(const Record&, const script::InputSections* description) {
    print(" {}\n", printable(to_string(*description)));
  }

  void write(const Record& record, const script::Data* data) {
    const char* command = data->size == 1   ? "BYTE"
                          : data->size == 2 ? "SHORT"
                          : data->size == 4 ? "LONG"
                                            : "QUAD";
    first_column("");
    extent(record.address, data->size);
    print(" {} {:#x}", command, record.value);
    if (data->value.operation != script::Operation::number) {
      print(" {}", printable(to_string(data->value)));
    }
    text_ += '\n';
  }

  void write(const Record&, const script::Fill* fill) {
    print(" FILL mask {}\n", printable(to_string(fill->value)));
  }

  const MapSubject& subject_;
  const Inputs& inputs_;
  const Layout& layout_;
  std::vector<std::string> file_names_;
  std::vector<PlacedSymbol> symbols_;
  const OutputSection* output_ = nullptr;
  std::string text_;
};

std::string round_size(uint64_t size) {
  for (const auto& [shift, unit] : {std::pair(30, "GB"), {20, "MB"}, {10, "KB"}}) {
    if (size >> shift << shift == size) return fmt::format("{:10} {}", size >> shift, unit);
  }
  return fmt::format("{:11} B", size);
}

}  // namespace

std::string MapSubject::name_of(SymbolId symbol) const {
  const std::string_view name = symbols[symbol].name;
  return demangle ? printable(demangled(name)) : printable(name);
}

std::string text_map(const MapSubject& subject) { return TextMap(subject).write(); }

std::string cross_references(const MapSubject& subject) {
  // By name, with the file that defines a symbol first.
  std::vector<std::tuple<std::string, bool, FileId>> mentions;
  for (FileId file = 0; file < subject.inputs.files.size(); ++file) {
    const auto mention = [&](SymbolId id) {
      const Symbol& symbol = subject.symbols[id];
      mentions.emplace_back(subject.name_of(id), !symbol.is_defined() || symbol.file != file, file);
    };
    std::ranges::for_each(subject.inputs.files[file].globals, mention);
    std::ranges::for_each(subject.redirections.symbols_of(file), mention);
  }
  std::sort(mentions.begin(), mentions.end());
  mentions.erase(std::unique(mentions.begin(), mentions.end()), mentions.end());

  std::string text = fmt::format("\nCross Reference Table\n\n{:50}File\n", "Symbol");
  std::string_view previous;
  for (const auto& [name, is_use, file] : mentions) {
    text += fmt::format("{:49} {}\n", std::exchange(previous, name) == name ? "" : name,
                        printable(to_string(subject.inputs.files[file])));
  }
  return text;
}

std::string memory_usage(const Layout& layout) {
  std::string text = "Memory region         Used Size  Region Size  %age Used\n";
  for (const Region& region : layout.regions) {
    text += fmt::format("{:>16}: {}{}", printable(region.name()), round_size(region.used),
                        round_size(region.length));
    if (region.length != 0) {
      text += fmt::format("    {:6.2f}%", 100.0 * static_cast<double>(region.used) /
                                              static_cast<double>(region.length));
    }
    text += '\n';
  }
  return text;
}

}  // namespace piggy::link
