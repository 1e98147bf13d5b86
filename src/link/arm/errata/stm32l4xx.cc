#include "link/arm/errata/stm32l4xx.h"

#include <fmt/core.h>

#include <bit>
#include <utility>

#include "link/arm/abi/instructions.h"
#include "link/arm/errata/multiple_loads.h"
#include "link/arm/mappings.h"

namespace piggy::link::arm {
namespace {

// Calls `visit(offset, may_branch)` for each 32-bit instruction. In an IT block, only the last may
// be a branch.
template <class Visit>
void for_each_wide_instruction(const uint8_t* code, const Span& span, Visit visit) {
  int conditional = 0;  // instructions that are left of the block
  for (uint32_t offset = span.start; uint64_t{offset} + 2 <= span.end;) {
    const uint32_t half = load16(code + offset);
    const uint32_t size = is_first_half(half) ? 4 : 2;
    if (size == 4 && offset + 4 <= span.end) visit(offset, conditional <= 1);
    const bool is_it = (half & 0xff00) == 0xbf00 && (half & 0xf) != 0;
    conditional = is_it ? 4 - std::countr_zero(half) : std::max(conditional - 1, 0);
    offset += size;
  }
}

}  // namespace

Changes Stm32l4xxFix::resize(const View& view, Diagnostics& diagnostics) {
  const Addresses& addresses = view.addresses;
  const Inputs& inputs = addresses.inputs();
  detours_.locate(addresses);
  if (std::exchange(has_searched_, true)) return {};

  const uint32_t harmless = mode_ == LoadFix::all ? 0 : kLongestBurst;
  Mappings mappings(inputs);
  Changes changes;
  for (SectionId id = 0; id < inputs.sections.size(); ++id) {
    const InputSection& section = inputs.sections[id];
    const OutputId output = addresses.layout().inputs[id].output;
    if (!section.is_code() || output == kNone || !addresses.layout().sections[output].has_content())
      continue;
    const uint8_t* code = section.content.data();
    const auto consider = [&](uint32_t offset, bool may_branch) {
      const uint32_t instruction = load_thumb32(code + offset);
      if (words_loaded_by(instruction) <= harmless) return;
      if (may_branch) {
        detours_.add(addresses, {id, offset}, load_in_bursts(instruction, 0, 0).bytes.size(),
                     changes);
        return;
      }
      diagnostics.add({Severity::error,
                       fmt::format("{}: this load of several words is not the last of its IT "
                                   "block, so it cannot be split for the STM32L4xx",
                                   describe(inputs, id, offset)),
                       {},
                       "compile the file with -mrestrict-it"});
    };
    for (const Span& span : mappings.spans_of(id)) {
      if (span.content == Content::thumb) for_each_wide_instruction(code, span, consider);
    }
  }
  detours_.add_sizes(changes);
  return changes;
}

void Stm32l4xxFix::write(const View& view, Made& made) const {
  const Addresses& addresses = view.addresses;
  for (const auto& [site, place] : detours_.all()) {
    const auto [id, offset] = site;
    const uint32_t instruction =
        load_thumb32(addresses.inputs().sections[id].content.data() + offset);
    const uint32_t next = addresses.of_section(id) + offset + 4;
    detours_.write(addresses, site, kThumbWideBranch,
                   load_in_bursts(instruction, detours_.stub_of(site), next), made);
  }
}

}  // namespace piggy::link::arm
