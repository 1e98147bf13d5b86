#include "link/arm/check/cortex_a8.h"

#include <fmt/core.h>

#include "link/arm/abi/instructions.h"
#include "link/arm/abi/relocations.h"
#include "link/arm/mappings.h"

namespace piggy::link::arm {
namespace {

constexpr uint32_t kPage = 0x1000;

// Nothing if the 32-bit Thumb instruction at `place` is no branch.
std::optional<uint32_t> destination_of(const uint8_t* place, uint32_t address) {
  const uint32_t code = load_thumb32(place);
  const uint32_t kind = code & 0x5000;
  const bool is_conditional = kind == 0;
  const bool is_blx = kind == 0x4000;
  // The last two conditions stand for other instructions.
  if ((code & 0xf8008000) != 0xf0008000 || (is_conditional && bits(code, 23, 3) == 7)) {
    return std::nullopt;
  }
  const RelocationType type{.field = is_conditional ? Field::thumb_branch20 : Field::thumb_branch24,
                            .size = 4};
  return ((address + 4) & (is_blx ? ~3U : ~0U)) + read_addend(type, place);
}

// `code` is that of the input section, whose `offset` is two bytes short of a page's end.
bool is_affected(const uint8_t* code, SectionId section, uint32_t offset, uint32_t address,
                 Mappings& mappings) {
  const std::optional<uint32_t> destination = destination_of(code + offset, address);
  if (!destination || *destination / kPage != address / kPage) return false;
  const Span span = mappings.at(section, offset);
  return span.content == Content::thumb && thumb_length_before(code, span, offset) == 4 &&
         !destination_of(code + offset - 4, address - 4);
}

}  // namespace

void note_cortex_a8(const Addresses& addresses, ByteView file, Diagnostics& diagnostics) {
  constexpr size_t kMostShown = 5;
  const Inputs& inputs = addresses.inputs();
  Mappings mappings(inputs);
  size_t count = 0;
  std::vector<std::string> places;
  for (const OutputSection& output : addresses.layout().sections) {
    if (!output.has_content() || (output.flags & elf::kSectionExecute) == 0) continue;
    for (const SectionId id : output.inputs) {
      const InputSection& input = inputs.sections[id];
      const uint32_t start = addresses.of_section(id);
      if (!input.is_code() || input.content.empty()) continue;
      const ByteView code =
          file.slice(output.file_offset + (start - output.address), input.content.size());
      for (uint64_t offset = (kPage - 2 - start) % kPage; offset + 4 <= code.size();
           offset += kPage) {
        if (is_affected(code.data(), id, offset, start + offset, mappings) &&
            ++count <= kMostShown) {
          places.push_back(
              fmt::format("{:#010x}  {}", start + offset, describe(inputs, id, offset)));
        }
      }
    }
  }
  if (count == 0) return;
  diagnostics.add(
      {Severity::note,
       fmt::format("on a Cortex-A8 with erratum 657417, {} branch{} could go astray", count,
                   count == 1 ? "" : "es"),
       std::move(places),
       "for that core, link with GNU ld; for any other, --no-fix-cortex-a8 drops this note"});
}

}  // namespace piggy::link::arm
