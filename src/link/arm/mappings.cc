#include "link/arm/mappings.h"

#include <algorithm>

#include "link/arm/abi/instructions.h"

namespace piggy::link::arm {
namespace {

// A suffix may follow, as in $t.1.
Content content_of(std::string_view name) {
  const bool is_mark = name.size() >= 2 && name[0] == '$' && (name.size() == 2 || name[2] == '.');
  return is_mark && std::string_view("atd").find(name[1]) != std::string_view::npos
             ? Content{name[1]}
             : Content::unknown;
}

void join(std::vector<Span>& spans, uint32_t size) {
  std::ranges::stable_sort(spans, {}, &Span::start);
  const auto is_same = [](const Span& a, const Span& b) { return a.content == b.content; };
  spans.erase(std::unique(spans.begin(), spans.end(), is_same), spans.end());
  bool follows_code = false;
  for (size_t index = 0; index < spans.size(); ++index) {
    spans[index].end = std::min(size, index + 1 < spans.size() ? spans[index + 1].start : size);
    spans[index].follows_code = follows_code;
    follows_code |= spans[index].is_code();
  }
}

}  // namespace

const Mappings::Marks& Mappings::marks_of(SectionId section) {
  const FileId id = inputs_.sections[section].file;
  if (!read_.insert(id).second) return marks_[section];
  const ObjectFile& file = inputs_.files[id];
  for (uint32_t index = 1; index < file.symbols.size(); ++index) {
    const SymbolEntry& symbol = file.symbols[index];
    const SectionId home = file.section_of(index);
    if (home == kNone || !inputs_.sections[home].is_code()) continue;
    if (type_of(symbol) == elf::SymbolType::function) {
      marks_[home].functions.push_back(value_of(symbol));
    } else if (const Content content = content_of(file.name_of(symbol));
               content != Content::unknown) {
      marks_[home].spans.push_back({.start = symbol.value, .content = content});
    }
  }
  for (const SectionId each : file.sections) {
    const auto found = marks_.find(each);
    if (found == marks_.end()) continue;
    join(found->second.spans, inputs_.sections[each].content.size());
    std::ranges::sort(found->second.functions);
  }
  return marks_[section];
}

Span Mappings::at(SectionId section, uint32_t offset) {
  const std::vector<Span>& spans = marks_of(section).spans;
  const auto next = std::ranges::upper_bound(spans, offset, {}, &Span::start);
  return next != spans.begin() && offset < next[-1].end ? next[-1] : Span{};
}

Content Mappings::content_at(const Addresses& addresses, const Target& target, uint32_t address) {
  const SectionId section = addresses.section_at(target, address);
  if (section == kNone || !inputs_.sections[section].is_code()) return Content::unknown;
  return at(section, address - addresses.of_section(section)).content;
}

bool Mappings::starts_function(SectionId section, uint32_t offset) {
  return std::ranges::binary_search(marks_of(section).functions, offset);
}

// An instruction always starts after a half that cannot be the first of two. From there on, the
// halves that can be pair up.
uint32_t thumb_length_before(const uint8_t* code, const Span& span, uint32_t offset) {
  const auto splits_instruction = [&](uint32_t at) {
    bool splits = false;
    for (; at >= span.start + 2 && is_first_half(load16(code + at - 2)); at -= 2) {
      splits = !splits;
    }
    return splits;
  };
  if (offset < span.start + 2 || splits_instruction(offset)) return 0;
  return splits_instruction(offset - 2) ? 4 : 2;
}

}  // namespace piggy::link::arm
