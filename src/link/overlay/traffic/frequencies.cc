#include "link/overlay/traffic/frequencies.h"

#include <algorithm>

#include "link/overlay/analysis/knots.h"

namespace piggy::link::overlay {
namespace {

using arm::Instruction;
using Flow = Instruction::Flow;

constexpr float kLeavesLoop = 0.15, kHeadsForFailure = 0.002;
constexpr int kSweeps = 12;  // each follows the loops once more

// The ways through one function. A node is an instruction, and the last stands for any case of a
// switch.
class FlowGraph {
 public:
  FlowGraph(std::span<const Instruction> code, std::span<const Call> calls)
      : code_(code), next_(code.size() + 1), ends_well_(code.size() + 1) {
    std::vector<const Call*> call_at(code.size());
    for (const Call& call : calls) {
      if (const uint32_t node = node_at(call.instruction.place); node != kNone)
        call_at[node] = &call;
    }
    for (uint32_t node = 0; node < code.size(); ++node) connect(node, call_at[node]);
    connect_cases();
  }

  uint32_t node_at(uint32_t place) const {
    const auto found = std::ranges::lower_bound(code_, place, {}, &Instruction::place);
    return found != code_.end() && found->place == place ? found - code_.begin() : kNone;
  }

  std::vector<Frequency> frequencies() {
    const Knots knots(next_);
    std::vector<uint32_t> sizes(knots.count);
    for (const uint32_t knot : knots.of) ++sizes[knot];
    spread(ends_well_, reversed(next_));
    const auto weight = [&](uint32_t from, uint32_t to) {
      const bool loops = sizes[knots.of[from]] > 1;
      if (loops && knots.of[to] == knots.of[from]) return 1.0F;
      // A loop that never ends is where the program spends its time.
      if (!ends_well_[to] && sizes[knots.of[to]] == 1 && ends_well_[from]) return kHeadsForFailure;
      return loops ? kLeavesLoop : 1.0F;
    };

    std::vector<Frequency> all(next_.size());
    std::vector<float> arriving(next_.size());
    arriving[0] = 1;
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      for (uint32_t node = 0; node < next_.size(); ++node) {
        const float count = std::exchange(arriving[node], 0);
        if (count == 0) continue;
        all[node] = {all[node].count + count, sizes[knots.of[node]] > 1};
        float sum = 0;
        for (const uint32_t to : next_[node]) sum += weight(node, to);
        for (const uint32_t to : next_[node]) arriving[to] += count * weight(node, to) / sum;
      }
    }
    return all;
  }

 private:
  void connect(uint32_t node, const Call* call) {
    const Instruction& each = code_[node];
    const bool fails = call != nullptr && !call->comes_back;
    if (each.may_go_on() && (each.is_conditional || !fails) && node + 1 < code_.size()) {
      next_[node].push_back(node + 1);
    }
    if (each.flow == Flow::jump && call == nullptr) {
      if (const uint32_t to = node_at(each.address); to != kNone) next_[node].push_back(to);
    } else if (each.flow == Flow::table_jump || each.flow == Flow::pointer_jump) {
      next_[node].push_back(code_.size());
    }
    ends_well_[node] = each.flow == Flow::ret || (call != nullptr && call->is_jump() && !fails);
  }

  // A case is code that nothing else leads to.
  void connect_cases() {
    std::vector<bool> is_reached(next_.size());
    for (uint32_t node = 0; node < code_.size(); ++node) {
      if (!is_reached[node] && code_[node].flow == Flow::padding && node != 0) continue;
      for (const uint32_t to : next_[node]) is_reached[to] = true;
    }
    for (uint32_t node = 1; node < code_.size(); ++node) {
      if (!is_reached[node] && code_[node].flow != Flow::padding) next_.back().push_back(node);
    }
  }

  std::span<const Instruction> code_;
  Successors next_;
  std::vector<bool> ends_well_;
};

}  // namespace

std::vector<Frequency> call_frequencies(const Graph& graph, const Inputs& inputs) {
  std::vector<Frequency> all(graph.calls.size(), {1});
  std::vector<Instruction> code;
  SectionId decoded = kNone;
  for (FunctionId id = 0; id < graph.functions.size(); ++id) {
    const Function& function = graph.functions[id];
    const std::span<const Call> calls = graph.calls_from(id);
    if (calls.empty()) continue;
    if (std::exchange(decoded, function.section) != function.section) {
      code = arm::decode_code(inputs.sections[decoded].content, graph.states.at(decoded));
    }
    const auto owner = [&](const Instruction& each) { return graph.at({decoded, each.place}); };
    const std::span<const Instruction> own(std::ranges::lower_bound(code, id, {}, owner),
                                           std::ranges::upper_bound(code, id, {}, owner));
    if (own.empty()) continue;
    FlowGraph flow(own, calls);
    const std::vector<Frequency> by_node = flow.frequencies();
    for (const Call& call : calls) {
      const uint32_t node = flow.node_at(call.instruction.place);
      if (node != kNone) all[&call - graph.calls.data()] = by_node[node];
    }
  }
  return all;
}

}  // namespace piggy::link::overlay
