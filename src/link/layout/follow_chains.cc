// A run of the script carries a value over one forward reference, so `a = b; b = c; ...` would take
// as many runs as it has links. Here the last run's assignments are made again, each after those
// that it reads. This only saves runs: a plain one still has to confirm the result.
#include <algorithm>
#include <utility>

#include "link/layout/estimate.h"

namespace piggy::link {
namespace {

using script::Expression;
using script::Operation;
using script::Value;

class ChainFollower : private script::Environment {
 public:
  ChainFollower(const script::Script& script, const SymbolTable& symbols, Estimate& estimate)
      : script_(script),
        symbols_(symbols),
        estimate_(estimate),
        steps_(estimate.steps),
        data_segment_(estimate.data_segment()) {
    for (uint32_t step = 0; step < steps_.size(); ++step) {
      steps_of_[steps_[step].symbol].push_back(step);
    }
  }

  void run() {
    std::vector<State> states(steps_.size(), State::fresh);
    std::vector<uint32_t> pending(steps_.size());
    for (uint32_t step = 0; step < steps_.size(); ++step) pending[steps_.size() - 1 - step] = step;
    while (!pending.empty()) {
      step_ = pending.back();
      if (states[step_] != State::fresh) {
        if (std::exchange(states[step_], State::done) == State::waiting) repeat();
        pending.pop_back();
        continue;
      }
      states[step_] = State::waiting;
      script::for_each_node(steps_[step_].assignment->value, [&](const Expression& node) {
        const uint32_t source = node.operation == Operation::symbol ? source_of(node) : kNone;
        if (source != kNone && states[source] == State::fresh) pending.push_back(source);
      });
    }
    for (const Step& step : steps_) estimate_.symbols[step.symbol].value = step.value;
  }

 private:
  enum class State : uint8_t { fresh, waiting, done };

  void repeat() {
    Step& step = steps_[step_];
    const script::Scope scope{step.section, step.dot, script_.sane_expressions};
    if (const std::optional<Value> value = script::evaluate(step.assignment->value, scope, *this)) {
      step.value = as_assigned(*value, step.section);
    }
  }

  // The assignment whose value the present one sees: the last before it, or else the last of all.
  uint32_t source_of(const Expression& leaf) const {
    const auto found = steps_of_.find(symbols_.find(leaf.name));
    if (found == steps_of_.end()) return kNone;
    const auto later = std::ranges::lower_bound(found->second, step_);
    return later == found->second.begin() ? found->second.back() : *std::prev(later);
  }

  std::optional<Value> look_up(const Expression& leaf) override {
    const bool is_named =
        leaf.operation == Operation::symbol || leaf.operation == Operation::defined;
    const uint32_t source = is_named ? source_of(leaf) : kNone;
    if (source == kNone) return estimate_.look_up(leaf);
    const SymbolId symbol = steps_[source].symbol;
    const std::optional<Value> original = estimate_.value_in_object(symbol);
    if (leaf.operation == Operation::defined) return Value{source < step_ || original.has_value()};
    const bool sees_object = source >= step_ && estimate_.symbols[symbol].builds_on_object;
    return sees_object ? original : steps_[source].value;
  }
  uint64_t start_of(uint32_t section) const override { return estimate_.start_of(section); }
  void complain(script::Location, const std::string&) override {}
  script::DataSegment& data_segment() override { return data_segment_; }

  const script::Script& script_;
  const SymbolTable& symbols_;
  Estimate& estimate_;
  std::vector<Step>& steps_;
  script::DataSegment data_segment_;
  std::unordered_map<SymbolId, std::vector<uint32_t>> steps_of_;
  uint32_t step_ = 0;
};

}  // namespace

void follow_chains(const script::Script& script, const SymbolTable& symbols, Estimate& estimate) {
  ChainFollower(script, symbols, estimate).run();
}

}  // namespace piggy::link
