#include "link/overlay/debugging.h"

#include <algorithm>

#include "link/arm/abi/relocations.h"
#include "link/overlay/runtime.h"

namespace piggy::link::overlay {
namespace {

constexpr uint32_t kVersion = 1;

void append_word(Bytes& out, uint32_t word) { append(out, bytes_of(Le32(word))); }

void append_name(Bytes& out, std::string_view name) {
  append(out, ByteView(name));
  out.push_back(0);
}

Bytes pointers_into_overlays(const OutputSection& output, const Members& members,
                             const Inputs& inputs, const SymbolTable& symbols,
                             const Layout& layout) {
  Bytes pairs;
  for (const SectionId id : output.inputs) {
    const InputSection& section = inputs.sections[id];
    for (const Relocation& each : section.relocations) {
      const arm::RelocationType& type = arm::relocation_type(each.type());
      const SectionId target = section_of(inputs.files[section.file], each.symbol(), symbols);
      if (type.formula != arm::Formula::absolute || type.field != arm::Field::word ||
          members.of(target) == kNone || !inputs.sections[target].is_live()) {
        continue;
      }
      append_word(pairs, layout.inputs[id].address - output.address + each.offset);
      append_word(pairs, members.of(target));
    }
  }
  return pairs;
}

}  // namespace

void add_debug_index(const Members& members, const Inputs& inputs, const SymbolTable& symbols,
                     Layout& layout) {
  const auto is_debug = [](const OutputSection& each) {
    return !each.is_allocated() && each.name.starts_with(".debug_");
  };
  if (members.overlays.empty() || std::ranges::none_of(layout.sections, is_debug)) return;

  Bytes index;
  append_word(index, kVersion);
  append_word(index, members.overlays.size());
  for (const Member& member : members.overlays) append_name(index, member.name);
  for (const OutputSection& output : layout.sections) {
    if (!is_debug(output)) continue;
    const Bytes pairs = pointers_into_overlays(output, members, inputs, symbols, layout);
    append_name(index, output.name);
    append_word(index, pairs.size() / 8);
    append(index, pairs);
  }
  const auto size = static_cast<uint32_t>(index.size());
  layout.sections.push_back({.name = ".debug_overlays",
                             .size = size,
                             .stored_size = size,
                             .file_offset = layout.file_size,
                             .patches = {{0, size, std::move(index)}}});
  layout.file_size += size;
}

}  // namespace piggy::link::overlay
