#include "link/overlay/veneers.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "elf/writer.h"
#include "link/arm/abi/instructions.h"
#include "link/arm/abi/relocations.h"

namespace piggy::link::overlay {
namespace {

using Kind = Reference::Kind;

constexpr uint32_t kRel32 = 3;

// Eight bytes of code, the overlay's id and the function's address; see target/overlay/calls.S.
// It is reached through pointers and range veneers, so with BTI a landing pad comes first.
// Before an overlay that is wiped after use there are three pieces: a veneer for resident code that
// leads to the second, which calls the true veneer and then has the overlay wiped.
struct Shape {
  static constexpr uint32_t kWiper = 16;

  Shape(MemberId member, const Members& members, const Runtime& runtime)
      : pad(runtime.core == Core::bti ? 4 : 0),
        wipes(member != kNone && members.overlays[member].wiped_after_use) {}

  uint32_t piece() const { return pad + 16; }
  uint32_t size() const { return wipes ? piece() + kWiper + piece() : piece(); }

  uint32_t pad;
  bool wipes;
};

// For each overlay, the resident functions that it calls through a veneer.
class CallsOut {
 public:
  CallsOut(const Graph& graph, const Members& members, const Evictions& evictions,
           const SymbolTable& symbols)
      : graph_(graph),
        members_(members),
        evictions_(evictions),
        has_constants_(members.overlays.size()),
        pointed_into_(overlays_pointed_into(graph, members)),
        to_pointer_calls_(graph.routes_to(&Function::calls_pointers)) {
    for (const Reference& each : graph.references) {
      const MemberId member = members.of(each.target.section);
      if (each.kind == Kind::address && each.to == kNone && member != kNone) {
        has_constants_[member] = true;
      }
    }
    std::set<const Function*> loaders;
    for (const auto* name : {"piggy_overlay_load", "piggy_overlay_pin", "piggy_overlay_wipe"}) {
      const FunctionId id = graph.named(name, symbols);
      if (id != kNone) loaders.insert(&graph.functions[id]);
    }
    to_loaders_ = graph.routes_to([&](const Function& each) { return loaders.contains(&each); });
  }

  // The callee may have been given the caller's constants. Without a veneer they stay in place
  // whenever it runs.
  bool needs_veneer(MemberId caller, const Reference& call) const {
    const FunctionId callee = call.to;
    if (must_be_direct(call, graph_)) return false;
    if (to_loaders_[callee].exists()) return true;
    if (has_constants_[caller]) return false;
    return evictions_.rival_reached(caller, callee) != kNone ||
           (to_pointer_calls_[callee].exists() &&
            pointed_into_.overlapping(members_.overlays[caller].range, caller) != kNone);
  }

 private:
  static RangeIndex overlays_pointed_into(const Graph& graph, const Members& members) {
    std::vector<bool> is_pointed_into(members.overlays.size());
    for (const Function& each : graph.functions) {
      if (each.is_pointed_at && each.member != kNone) is_pointed_into[each.member] = true;
    }
    return {members, [&](MemberId id) -> bool { return is_pointed_into[id]; }};
  }

  const Graph& graph_;
  const Members& members_;
  const Evictions& evictions_;
  std::vector<bool> has_constants_;
  RangeIndex pointed_into_;
  Routes to_pointer_calls_;
  Routes to_loaders_;
};

template <class T>
std::span<const T> keep(Inputs& inputs, const std::vector<T>& items) {
  return inputs.keep(elf::bytes_of_all(items).copy()).template table<T>(0, items.size(), "a table");
}

struct Redirection {
  const Reference* reference;
  SymbolId veneer;
};

// The inputs are mapped files, so what changes is copied first.
void redirect(FileId id, const std::vector<Redirection>& redirections, Inputs& inputs) {
  ObjectFile& file = inputs.files[id];
  std::vector<SymbolEntry> entries(file.symbols.begin(), file.symbols.end());
  std::map<SymbolId, uint32_t> indexes;
  for (auto next = redirections.begin(); next != redirections.end();) {
    const SectionId section_id = next->reference->place.section;
    InputSection& section = inputs.sections[section_id];
    std::vector<Relocation> relocations(section.relocations.begin(), section.relocations.end());
    Bytes content = section.content.copy();
    for (; next != redirections.end() && next->reference->place.section == section_id; ++next) {
      const auto [index, is_new] = indexes.try_emplace(next->veneer, entries.size());
      if (is_new) {
        entries.push_back(
            {0, 0, 0, elf::symbol_info(elf::Binding::global, elf::SymbolType::none), 0, 0});
        file.globals.push_back(next->veneer);
      }
      const bool had_none = next->reference->relocation == kNone;
      if (had_none) relocations.push_back({next->reference->place.offset, kRel32});
      Relocation& relocation =
          had_none ? relocations.back() : relocations[next->reference->relocation];
      relocation.info = index->second << 8 | relocation.type();
      if (next->reference->past_symbol == 0) continue;
      const arm::RelocationType& type = arm::relocation_type(relocation.type());
      uint8_t* place = content.data() + relocation.offset;
      arm::write_field(type, place, arm::read_addend(type, place) - next->reference->past_symbol);
    }
    section.relocations = keep(inputs, relocations);
    section.content = inputs.keep(std::move(content));
  }
  file.symbols = keep(inputs, entries);
}

// Static functions of many files may have one name.
class VeneerNames {
 public:
  std::string next(std::string_view function, const SymbolTable& symbols) {
    for (int& number = last_numbers_[function];;) {
      ++number;
      std::string name =
          fmt::format("__{}_overlay_veneer{}", function, number > 1 ? std::to_string(number) : "");
      if (symbols.find(name) == kNone) return name;
    }
  }

 private:
  std::unordered_map<std::string_view, int> last_numbers_;
};

// They tell a disassembler which bytes are instructions.
void add_mapping_symbols(const std::vector<Veneer>& veneers, const Members& members,
                         const Runtime& runtime, Inputs& inputs) {
  ObjectFile& file = inputs.files[runtime.generated];
  using namespace std::string_view_literals;
  constexpr uint32_t kCode = 1, kData = 4;
  std::vector<SymbolEntry> entries{{0, 0, 0, 0, 0, 0}};
  const auto add_piece = [&](uint32_t offset, uint32_t code_size) {
    entries.push_back({kCode, offset, 0, 0, 0, 1});
    entries.push_back({kData, offset + code_size, 0, 0, 0, 1});
  };
  for (const Veneer& veneer : veneers) {
    const Shape shape(veneer.member, members, runtime);
    add_piece(veneer.offset, shape.pad + 8);
    if (!shape.wipes) continue;
    add_piece(veneer.offset + shape.piece(), 12);
    add_piece(veneer.offset + shape.piece() + Shape::kWiper, shape.pad + 8);
  }
  entries.push_back({kData, 0, 0, 0, 0, 2});  // the table
  file.symbol_names = ByteView("\0$t\0$d\0"sv);
  file.symbols = keep(inputs, entries);
  file.first_global = entries.size();
}

class Writer {
 public:
  Writer(const Runtime& runtime, const Layout& layout, const SymbolTable& symbols, uint32_t size)
      : runtime_(runtime), layout_(layout), symbols_(symbols), bytes_(size) {}

  uint32_t address_of(Location location) const {
    return layout_.inputs[location.section].address + location.offset;
  }
  uint32_t address_at(uint32_t offset) const { return address_of({runtime_.veneers, offset}); }

  void veneer(uint32_t at, MemberId member, uint32_t function) {
    if (runtime_.core == Core::bti) {
      arm::store_thumb32(&bytes_[at], kLandingPad);
      at += 4;
    }
    const bool is_thumb1 = runtime_.core == Core::v6m;
    arm::store16(&bytes_[at], kPushArguments);
    arm::store16(&bytes_[at + 2], is_thumb1 ? 0x46f4 : 0xa001);  // mov r12, lr; adr r0, the words
    branch(at + 4, is_thumb1 ? kCall : kJump, address_of_symbol(kEnter));
    arm::store32(&bytes_[at + 8], id_of(member));
    arm::store32(&bytes_[at + 12], function);
  }

  void call_and_wipe(uint32_t at, MemberId member) {
    branch(at, kCall, address_at(at + Shape::kWiper));
    arm::store16(&bytes_[at + 4], kPushArguments);
    arm::store16(&bytes_[at + 6], 0x4801);  // ldr r0, the word
    branch(at + 8, kCall, address_of_symbol(kAfterUse));
    arm::store32(&bytes_[at + 12], id_of(member));
  }

  Bytes take() { return std::move(bytes_); }

 private:
  static constexpr uint32_t kPushArguments = 0xb40f;
  static constexpr uint32_t kLandingPad = 0xf3af800f;  // bti
  static constexpr uint32_t kCall = 0xf000d000, kJump = 0xf0009000;

  uint32_t address_of_symbol(std::string_view name) const {
    const Symbol& symbol = symbols_[symbols_.find(name)];
    return address_of({symbol.section, symbol.value});
  }

  void branch(uint32_t at, uint32_t instruction, uint32_t target) {
    constexpr arm::RelocationType kType{.field = arm::Field::thumb_branch24, .size = 4};
    arm::store_thumb32(&bytes_[at], instruction);
    if (!arm::write_field(kType, &bytes_[at], target - (address_at(at) + 4))) {
      throw Error("the script puts the overlay manager out of reach of its veneers",
                  "let one *(.text) take the sections of both");
    }
  }

  const Runtime& runtime_;
  const Layout& layout_;
  const SymbolTable& symbols_;
  Bytes bytes_;
};

}  // namespace

bool must_be_direct(const Reference& call, const Graph& graph) {
  const std::string_view function = graph.functions[call.to].name;
  if (call.is_jump && is_outlined(function)) return true;
  constexpr std::string_view kPrefixes[] = {
      "__gnu_thumb1_case_", "__aeabi_cdcmp", "__aeabi_cdrcmp", "__aeabi_cfcmp", "__aeabi_cfrcmp",
      "__gnu_mcount_nc",    "_call_via_",    "_Unwind_",       "___Unwind_"};
  constexpr std::string_view kNames[] = {"setjmp",  "_setjmp",  "sigsetjmp",
                                         "longjmp", "_longjmp", "siglongjmp"};
  return std::ranges::any_of(kPrefixes, [&](auto each) { return function.starts_with(each); }) ||
         std::ranges::find(kNames, function) != std::end(kNames);
}

std::vector<Veneer> add_veneers(const Graph& graph, const Members& members,
                                const Handlers& handlers, const Evictions& evictions,
                                const Runtime& runtime, Inputs& inputs, SymbolTable& symbols) {
  const CallsOut calls_out(graph, members, evictions, symbols);
  const auto needs_veneer = [&](const Reference& reference) {
    if (reference.kind == Kind::address || runtime.owns(inputs.sections[reference.place.section]) ||
        std::ranges::count(handlers.direct_vectors, reference.place) != 0) {
      return false;
    }
    const MemberId from = members.of(reference.place.section);
    const MemberId to = members.of(reference.target.section);
    if (reference.kind == Kind::function_pointer) return to != kNone;
    return from != to && (to != kNone || calls_out.needs_veneer(from, reference));
  };

  std::vector<Veneer> veneers;
  VeneerNames names;
  std::map<Location, SymbolId> by_target;
  std::map<FileId, std::vector<Redirection>> redirections;
  uint32_t size = 0;
  for (const Reference& reference : graph.references) {
    if (!needs_veneer(reference)) continue;
    const auto [known, is_new] = by_target.try_emplace(reference.target);
    if (is_new) {
      const Function& function = graph.functions[reference.to];
      const Veneer veneer{size, reference.target, reference.thumb, function.member};
      const Shape shape(veneer.member, members, runtime);
      known->second = define(symbols, runtime, names.next(function.name, symbols), runtime.veneers,
                             size, shape.size(), elf::SymbolType::function);
      veneers.push_back(veneer);
      size += shape.size();
    }
    redirections[inputs.sections[reference.place.section].file].push_back(
        {&reference, known->second});
  }
  for (const auto& [file, list] : redirections) redirect(file, list, inputs);
  inputs.sections[runtime.veneers].size = size;
  add_mapping_symbols(veneers, members, runtime, inputs);
  return veneers;
}

void write_veneers(const std::vector<Veneer>& veneers, const Members& members,
                   const Runtime& runtime, const Layout& layout, const SymbolTable& symbols,
                   Inputs& inputs) {
  Writer writer(runtime, layout, symbols, inputs.sections[runtime.veneers].size);
  for (const Veneer& veneer : veneers) {
    uint32_t at = veneer.offset;
    if (const Shape shape(veneer.member, members, runtime); shape.wipes) {
      writer.veneer(at, kNone, writer.address_at(at + shape.piece()) | 1);
      writer.call_and_wipe(at + shape.piece(), veneer.member);
      at += shape.piece() + Shape::kWiper;
    }
    writer.veneer(at, veneer.member, writer.address_of(veneer.target) | (veneer.thumb ? 1 : 0));
  }
  inputs.sections[runtime.veneers].content = inputs.keep(writer.take());
}

}  // namespace piggy::link::overlay
