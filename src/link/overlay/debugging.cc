#include "link/overlay/debugging.h"

#include <algorithm>

#include "link/arm/abi/relocations.h"
#include "link/input/referent.h"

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
    for (const Relocation each : inputs.relocations_of(section)) {
      const SectionId target = referent_of(inputs, symbols, each.symbol).section;
      if (!arm::is_address_word(each.type) || members.of(target) == kNone ||
          !inputs.sections[target].is_live()) {
        continue;
      }
      append_word(pairs, layout.inputs[id].address - output.address + each.offset);
      append_word(pairs, members.of(target));
    }
  }
  return pairs;
}

}  // namespace

Layout with_debug_index(Layout layout, const Members& members, const Inputs& inputs,
                        const SymbolTable& symbols) {
  const auto is_debug = [](const OutputSection& each) {
    return !each.is_allocated() && each.name.starts_with(".debug_");
  };
  if (members.overlays.empty() || std::ranges::none_of(layout.sections, is_debug)) return layout;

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
  return layout;
}

}  // namespace piggy::link::overlay
