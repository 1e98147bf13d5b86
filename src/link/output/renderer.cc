#include "link/output/renderer.h"

#include <fmt/core.h>

#include <algorithm>

#include "link/arm/abi/instructions.h"
#include "link/input/batches.h"

namespace piggy::link {
namespace {

// The room that a section has in the file.
std::span<uint8_t> room_of(const OutputSection& section, const OutputFile& file) {
  if (!section.has_content()) return {};
  if (uint64_t{section.file_offset} + section.size > file.bytes().size()) {
    throw Error(fmt::format("{} does not fit in the output file", section.name));
  }
  return file.bytes().subspan(section.file_offset, section.size);
}

void write_patches(const OutputSection& section, std::span<uint8_t> room) {
  for (const Patch& patch : section.patches) {
    if (patch.pattern.empty() || uint64_t{patch.offset} + patch.size > room.size()) continue;
    for (uint32_t at = 0; at < patch.size; ++at) {
      room[patch.offset + at] = patch.pattern[at % patch.pattern.size()];
    }
  }
}

// .ctors is run from its end, and .init_array from its start.
bool runs_backwards(const InputSection& input, const OutputSection& output) {
  return (output.name == ".init_array" && input.name.starts_with(".ctors")) ||
         (output.name == ".fini_array" && input.name.starts_with(".dtors"));
}

}  // namespace

void Renderer::write_input(SectionId id, const OutputSection& output, std::span<uint8_t> room,
                           std::vector<Diagnostic>& faults) const {
  const Inputs& inputs = addresses_.inputs();
  const ByteView content = made_.content_of(inputs, id);
  if (content.empty()) return;
  const uint32_t offset = addresses_.of_section(id) - output.address;
  if (uint64_t{offset} + content.size() > output.size) {
    throw Error(fmt::format("{} lies outside {}", describe(inputs, id), output.name));
  }
  uint8_t* copy = room.data() + offset;
  std::memcpy(copy, content.data(), content.size());
  if (is_partial_) return relocator_.carry(id, copy, faults);
  relocator_.relocate(id, copy, faults);
  if (const auto found = made_.replacements.find(id); found != made_.replacements.end()) {
    for (const auto [place, instruction] : found->second)
      arm::store_thumb32(copy + place, instruction);
  }
  if (runs_backwards(inputs.sections[id], output)) {
    auto* words = reinterpret_cast<Le32*>(copy);
    std::reverse(words, words + content.size() / sizeof *words);
  }
}

void Renderer::write_all(const OutputFile& file, unsigned threads,
                         std::vector<Diagnostic>& faults) const {
  const Layout& layout = addresses_.layout();
  for (const OutputSection& section : layout.sections)
    write_patches(section, room_of(section, file));

  const std::vector<Diagnostic> found = for_each_section<Diagnostic>(
      addresses_.inputs(), threads,
      [](const InputSection& each) { return each.has_content() && each.size != 0; },
      [&](SectionId id, std::vector<Diagnostic>& some) {
        const Position& position = layout.inputs[id];
        if (position.output == kNone || !layout.sections[position.output].has_content()) return;
        const OutputSection& output = layout.sections[position.output];
        write_input(id, output, room_of(output, file), some);
      });
  faults.insert(faults.end(), found.begin(), found.end());
}

Bytes Renderer::render(const OutputSection& section, std::vector<Diagnostic>& faults) const {
  Bytes bytes(section.size);
  write_patches(section, bytes);
  for (const SectionId id : section.inputs) write_input(id, section, bytes, faults);
  return bytes;
}

}  // namespace piggy::link
