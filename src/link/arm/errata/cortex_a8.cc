#include "link/arm/errata/cortex_a8.h"

#include <optional>
#include <utility>

#include "link/arm/abi/assembler.h"
#include "link/arm/abi/instructions.h"
#include "link/arm/mappings.h"

namespace piggy::link::arm {
namespace {

constexpr uint32_t kPage = 0x1000;

struct WideBranch {
  enum class Kind : uint8_t { conditional, plain, to_arm } kind;
  uint32_t code;
  uint32_t destination;
};

// Nothing if the 32-bit Thumb instruction at `place` is no branch.
std::optional<WideBranch> wide_branch_at(const uint8_t* place, uint32_t address) {
  using enum WideBranch::Kind;
  const uint32_t code = load_thumb32(place);
  const auto kind = (code & 0x5000) == 0 ? conditional : (code & 0x5000) == 0x4000 ? to_arm : plain;
  // The last two conditions stand for other instructions.
  if ((code & 0xf8008000) != 0xf0008000 || (kind == conditional && bits(code, 23, 3) == 7)) {
    return std::nullopt;
  }
  const RelocationType type{
      .field = kind == conditional ? Field::thumb_branch20 : Field::thumb_branch24, .size = 4};
  return WideBranch{kind, code,
                    ((address + 4) & (kind == to_arm ? ~3U : ~0U)) + read_addend(type, place)};
}

// Each of its wide branches starts at a multiple of 4, and so lies within a page.
VeneerCode stub_for(const WideBranch& branch, uint32_t from, uint32_t address) {
  Assembler out(address);
  if (branch.kind == WideBranch::Kind::to_arm) {
    out.arm(0xea000000 | bits(branch.destination - (address + 8), 2, 24));  // b destination
    return std::move(out).finish();
  }
  // The stub may be further away than a conditional branch reaches, so it tests the condition.
  if (branch.kind == WideBranch::Kind::conditional) {
    out.thumb(0xd002 | bits(branch.code, 22, 4) << 8);  // b<cond> past the next two
    out.align();
    out.thumb_branch(kThumbWideBranch, from + 4);
  }
  out.thumb_branch(kThumbWideBranch, branch.destination);
  return std::move(out).finish();
}

// Relocates one section at a time, when it is first asked for.
class RelocatedCode {
 public:
  RelocatedCode(const Inputs& inputs, const Relocator& relocator)
      : inputs_(inputs), relocator_(relocator) {}

  const uint8_t* of(SectionId id) {
    if (std::exchange(id_, id) != id) {
      bytes_ = inputs_.sections[id].content.copy();
      std::vector<Diagnostic> reported_later;
      relocator_.relocate(id, bytes_.data(), reported_later);
    }
    return bytes_.data();
  }

 private:
  const Inputs& inputs_;
  Relocator relocator_;
  SectionId id_ = kNone;
  Bytes bytes_;
};

// The site is two bytes short of a page's end. The cheap tests come first.
std::optional<WideBranch> affected_branch(const Inputs& inputs, Detours::Site site,
                                          uint32_t address, Mappings& mappings,
                                          RelocatedCode& relocated) {
  const auto [id, offset] = site;
  const uint8_t* code = inputs.sections[id].content.data();
  if (!wide_branch_at(code + offset, address)) return std::nullopt;
  const Span span = mappings.at(id, offset);
  if (span.content != Content::thumb || thumb_length_before(code, span, offset) != 4)
    return std::nullopt;
  code = relocated.of(id);
  const std::optional<WideBranch> branch = wide_branch_at(code + offset, address);
  if (!branch || branch->destination / kPage != address / kPage ||
      wide_branch_at(code + offset - 4, address - 4)) {
    return std::nullopt;
  }
  return branch;
}

}  // namespace

Changes CortexA8Fix::resize(const View& view, Diagnostics&) {
  const Addresses& addresses = view.addresses;
  const Inputs& inputs = addresses.inputs();
  detours_.locate(addresses);
  Mappings mappings(inputs);
  RelocatedCode relocated(inputs, make_relocator_(addresses));
  const size_t before = detours_.all().size();
  Changes changes;
  for (const OutputSection& output : addresses.layout().sections) {
    if (!output.has_content() || (output.flags & elf::kSectionExecute) == 0) continue;
    for (const SectionId id : output.inputs) {
      const uint32_t start = addresses.of_section(id);
      const size_t size = inputs.sections[id].is_code() ? inputs.sections[id].content.size() : 0;
      for (uint64_t offset = (kPage - 2 - start) % kPage; offset + 4 <= size; offset += kPage) {
        const Detours::Site site(id, offset);
        if (detours_.all().contains(site)) continue;
        if (const auto branch =
                affected_branch(inputs, site, start + offset, mappings, relocated)) {
          detours_.add(addresses, site, stub_for(*branch, 0, 0).bytes.size(), changes);
        }
      }
    }
  }
  if (detours_.all().size() != before) detours_.add_sizes(changes);
  return changes;
}

void CortexA8Fix::write(const View& view, Made& made) const {
  const Addresses& addresses = view.addresses;
  RelocatedCode relocated(addresses.inputs(), make_relocator_(addresses));
  for (const auto& [site, place] : detours_.all()) {
    const uint32_t address = addresses.of_section(site.first) + site.second;
    const auto branch = wide_branch_at(relocated.of(site.first) + site.second, address);
    if (!branch) continue;
    const bool is_conditional = branch->kind == WideBranch::Kind::conditional;
    detours_.write(addresses, site, is_conditional ? kThumbWideBranch : branch->code,
                   stub_for(*branch, address, detours_.stub_of(site)), made);
  }
}

}  // namespace piggy::link::arm
