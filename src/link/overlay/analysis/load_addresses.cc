#include "link/overlay/analysis/load_addresses.h"

#include <fmt/core.h>

#include <set>

namespace piggy::link::overlay {
namespace {

using script::Operation;

// An image is an index in `members`.
class LoadAddresses {
 public:
  using Images = std::set<size_t>;

  LoadAddresses(std::span<const Member* const> members, const Layout& layout,
                const Placement& placement)
      : layout_(layout) {
    const MemberSections sections(layout);
    for (size_t image = 0; image < members.size(); ++image) {
      const OutputSection& section = sections[*members[image]];
      by_section_[section.name].insert(image);
      by_value_.emplace(section.load_address, std::pair(image, section.address));
      by_symbol_["__load_start_" + symbol_part(section.name)].insert(image);
      const script::OutputSection* statement = placement.sections[section.placed].statement;
      if (statement != nullptr && statement->load_address &&
          statement->load_address->operation == Operation::symbol) {
        by_symbol_[statement->load_address->name].insert(image);
      }
    }
    for (const Record& record : layout.records) {
      const auto* assigned = std::get_if<Record::Assigned>(&record.what);
      if (assigned == nullptr) continue;
      // The end of an image, LOADADDR + SIZEOF, is a fair thing to ask for.
      const script::Expression* value = &assigned->assignment->value;
      if (value->operation == Operation::absolute) value = &value->operands.front();
      for (const size_t image : given_by(*value)) {
        by_symbol_[assigned->assignment->symbol].insert(image);
      }
    }
  }

  // LOADADDR(.data), or a symbol that is made from a load address or gives it.
  Images given_by(const script::Expression& value) const {
    if (value.operation == Operation::loadaddr) return look_up(by_section_, value.name);
    return value.operation == Operation::symbol ? look_up(by_symbol_, value.name) : Images();
  }

  // For each image, the symbol through which `user` gets at it: one of those above, or one that
  // merely has that value, such as _etext, if it also refers to where the section runs.
  std::map<size_t, SymbolId> used_by(SectionId user, const Addresses& addresses) const {
    const SymbolTable& symbols = addresses.symbols();
    std::map<size_t, SymbolId> sources;
    std::map<uint32_t, SymbolId> values;
    for (const Relocation each : addresses.relocations_of(user)) {
      const Referent referent = referent_of(addresses.inputs(), symbols, each.symbol);
      if (referent.definition != Definition::script) continue;
      const SymbolId id = referent.global;
      for (const size_t image : look_up(by_symbol_, symbols[id].name)) sources.emplace(image, id);
      values[layout_.symbols[id].address] = id;
    }
    for (const auto& [value, id] : values) {
      for (auto [each, end] = by_value_.equal_range(value); each != end; ++each) {
        const auto [image, destination] = each->second;
        if (values.contains(destination)) sources.emplace(image, id);
      }
    }
    return sources;
  }

 private:
  using ByName = std::map<std::string, Images, std::less<>>;

  static Images look_up(const ByName& all, std::string_view name) {
    const auto found = all.find(name);
    return found != all.end() ? found->second : Images();
  }

  const Layout& layout_;
  ByName by_section_;
  ByName by_symbol_;
  std::multimap<uint32_t, std::pair<size_t, uint32_t>> by_value_;  // each with its run address
};

}  // namespace

std::map<size_t, std::vector<std::string>> uses_of_load_addresses(
    std::span<const Member* const> members, const Addresses& addresses,
    const Placement& placement) {
  const Layout& layout = addresses.layout();
  const Inputs& inputs = addresses.inputs();
  const LoadAddresses images(members, layout, placement);
  std::map<size_t, std::vector<std::string>> uses;
  for (SectionId id = 0; id < inputs.sections.size(); ++id) {
    const InputSection& user = inputs.sections[id];
    if (!user.is_live() || !user.is_allocated()) continue;
    for (const auto& [image, source] : images.used_by(id, addresses)) {
      uses[image].push_back(
          fmt::format("{} refers to {}", describe(inputs, id), addresses.symbols()[source].name));
    }
  }
  // A copy table that the script builds: LONG(LOADADDR(.data)) or LONG(__etext).
  for (const Record& record : layout.records) {
    const auto* data = std::get_if<const script::Data*>(&record.what);
    if (data == nullptr) continue;
    for (const size_t image : images.given_by((*data)->value)) {
      uses[image].push_back(
          fmt::format("the script stores {} in a table", to_string((*data)->value)));
    }
  }
  return uses;
}

bool is_copied_by_program(const OutputSection& section, const Addresses& addresses,
                          const Placement& placement) {
  const Member member{section.name, section.placed};
  const Member* const members[] = {&member};
  return !uses_of_load_addresses(members, addresses, placement).empty();
}

}  // namespace piggy::link::overlay
