#include "link/overlay/analysis/code.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "link/arm/abi/instructions.h"

namespace piggy::link::overlay {
namespace {

using arm::Instruction;
using Flow = Instruction::Flow;

class CodeReader {
 public:
  CodeReader(Graph& graph, SectionId id, const Inputs& inputs, size_t first_call)
      : graph_(graph),
        id_(id),
        content_(inputs.sections[id].content),
        states_(graph.states.at(id)),
        code_(arm::decode_code(content_, states_)),
        is_relocated_(content_.size() + 1) {
    for (const Relocation each : inputs.relocations_of(inputs.sections[id])) {
      is_relocated_[each.offset] = true;
    }
    for (size_t index = first_call; index < graph.calls.size(); ++index) {
      call_at_[graph.calls[index].instruction.place] = index;
    }
  }

  void read(size_t first_reference) {
    // A function in which no instruction can be read may do anything.
    for (FunctionId id = function_at(0);
         id < graph_.functions.size() && graph_.functions[id].section == id_; ++id) {
      Function& function = graph_.functions[id];
      if (arm::is_instruction_at(states_, function.start)) continue;
      function.returns = true;
      function.saves_its_place = function.is_typed;
    }
    for (const Instruction& each : code_) {
      if (each.use == Instruction::Address::literal) literals_.insert(each.address);
    }
    for (size_t index = 0; index < code_.size(); ++index) step(index);
    for (const Instruction& each : code_) read_address(each);
    for (size_t index = first_reference; index < graph_.references.size(); ++index) {
      find_landing(graph_.references[index]);
    }
  }

 private:
  FunctionId function_at(uint32_t place) const { return graph_.at({id_, place}); }

  // The function of the instruction that would run next, past any padding. kNone at data, and
  // after a call that ends a function: that one never returns, or reads the data itself.
  FunctionId successor(size_t index) const {
    const Instruction& own = code_[index];
    const Function& function = graph_.functions[current_];
    do {
      if (++index == code_.size() || code_[index].place != code_[index - 1].end()) return kNone;
    } while (code_[index].flow == Flow::padding);
    const bool is_past = function.size != 0 && code_[index].place - function.start >= function.size;
    if (own.is_call() && is_past) return kNone;
    return code_[index].place < current_end_ ? current_ : function_at(code_[index].place);
  }

  void enter_function(uint32_t place) {
    current_ = function_at(place);
    const FunctionId next = current_ + 1;
    const bool is_last = next == graph_.functions.size() || graph_.functions[next].section != id_;
    current_end_ = is_last ? UINT32_MAX : graph_.functions[next].start;
    has_return_address_ = true;
  }

  void step(size_t index) {
    const Instruction& each = code_[index];
    const bool starts = current_ == kNone || each.place >= current_end_;
    if (starts) enter_function(each.place);
    Function& function = graph_.functions[current_];
    function.may_use_floats |= each.may_use_floats;
    function.saves_its_place |= each.stores_sp || (each.copies_lr && has_return_address_);
    function.switches_stacks |= each.switches_stacks;
    function.ends_an_exception |= each.flow == Flow::exception_return;
    function.returns |= each.flow == Flow::ret || each.flow == Flow::exception_return;
    function.jumps_through_pointers |= each.flow == Flow::pointer_jump;
    has_return_address_ &= !each.pushes_lr && !each.is_call();
    if (each.flow == Flow::padding && !starts) return;

    const FunctionId next = successor(index);
    if (each.flow >= Flow::jump && each.flow <= Flow::pointer_call) {
      const bool is_before_data = each.is_call() && next == kNone && has_odd_data_at(each.end());
      add_call({current_, kNone, each, kNone, next != kNone || !each.is_call() || is_before_data,
                is_before_data});
    }
    if (!each.may_go_on() || next == current_) return;
    // Assembly code may run on into the next function, or into the next section.
    if (next != kNone) {
      graph_.calls.push_back({current_, next, {.place = each.place, .flow = Flow::jump}});
    } else if (!each.is_call()) {
      function.returns = true;
    }
  }

  bool has_odd_data_at(uint32_t place) const {
    const Function& function = graph_.functions[current_];
    return place - function.start < function.size && !arm::is_instruction_at(states_, place) &&
           !literals_.contains(align_up(place, 4));
  }

  void add_call(Call call) {
    const Instruction& each = call.instruction;
    if (const auto known = call_at_.find(each.place); known != call_at_.end()) {
      Call& relocated = graph_.calls[known->second];
      call.to = relocated.to;
      call.relocation = relocated.relocation;
      relocated = call;
    } else if (each.flow >= Flow::pointer_jump) {
      graph_.calls.push_back(call);
    } else if (!is_relocated_[each.place] && each.address < content_.size()) {
      call.to = function_at(each.address);
      // In Thumb-1, BL is also the long jump within a function.
      const bool recurses = each.is_call() && each.address == graph_.functions[call.to].start;
      if (call.to != current_ || recurses) graph_.calls.push_back(call);
    }
  }

  void read_address(const Instruction& each) {
    using Address = Instruction::Address;
    if (each.use == Address::none || each.use == Address::literal) return;
    if (each.use == Address::relative) return read_relative_pointer(each);
    const FunctionId from = function_at(each.place);
    Function& function = graph_.functions[from];
    const uint32_t target = arm::without_state(each.address);
    if (each.use == Address::for_longjmp) {
      function.has_landing = true;
      graph_.computed_landings.emplace_back(from, each);
    } else if (!is_relocated_[each.place] && target < content_.size() &&
               arm::is_instruction_at(states_, target)) {
      function.leaks_an_address |= function_at(target) != from || may_hand_out_labels(function);
    }
  }

  void read_relative_pointer(const Instruction& each) {
    const Location literal{id_, each.address};
    if (!content_.holds(literal.offset, 4) || is_relocated_[literal.offset]) return;
    const uint32_t distance = arm::load32(content_.data() + literal.offset);
    const uint32_t address = each.place + arm::pc_bias(each.thumb) + distance;
    const Location target{id_, arm::without_state(address)};
    if (target.offset >= content_.size()) return;
    Function& function = graph_.functions[graph_.at(target)];
    const bool is_pointer =
        function.is_typed && arm::with_state(function.start, function.thumb) == address;
    function.is_pointed_at |= is_pointer;
    graph_.references.push_back(
        {.kind = is_pointer ? Reference::Kind::function_pointer : Reference::Kind::address,
         .place = literal,
         .index = kNone,
         .type = arm::kRel32,
         .addend = static_cast<int32_t>(distance),
         .target = target,
         .past_symbol = address - literal.offset,
         .thumb = function.thumb,
         .from = graph_.at(literal),
         .to = graph_.at(target)});
  }

  // The labels of a computed goto are for the function itself, and it may do sums with them.
  static bool may_hand_out_labels(const Function& function) {
    return !function.jumps_through_pointers || function.saves_its_place;
  }

  // The entries of a switch's table are in the code too, but no instruction names them.
  void find_landing(Reference& reference) {
    const uint32_t place = reference.place.offset;
    if (reference.kind == Reference::Kind::address && reference.to == reference.from &&
        (arm::is_instruction_at(states_, place) || literals_.contains(place)) &&
        may_hand_out_labels(graph_.functions[reference.from])) {
      make_landing(graph_, reference);
    }
  }

  Graph& graph_;
  const SectionId id_;
  const ByteView content_;
  const arm::States& states_;
  const std::vector<Instruction> code_;
  std::vector<bool> is_relocated_;
  std::unordered_map<uint32_t, size_t> call_at_;  // in Graph::calls
  std::set<uint32_t> literals_;                   // the words that instructions load
  FunctionId current_ = kNone;
  uint32_t current_end_ = 0;
  bool has_return_address_ = true;  // lr still holds that of the current function
};

}  // namespace

void make_landing(Graph& graph, Reference& reference) {
  Function& function = graph.functions[reference.to];
  const uint32_t label = arm::without_state(reference.target.offset);
  if (!function.is_typed || label == function.start ||
      !arm::is_instruction_at(graph.states.at(function.section), label)) {
    return;
  }
  function.has_landing = true;
  reference.kind = Reference::Kind::landing;
  reference.target.offset = label;
  reference.thumb = function.thumb;
}

void read_code(Graph& graph, SectionId id, const Inputs& inputs, size_t first_reference,
               size_t first_call) {
  CodeReader(graph, id, inputs, first_call).read(first_reference);
}

}  // namespace piggy::link::overlay
