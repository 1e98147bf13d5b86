#include "link/overlay/traffic/guess.h"

#include <algorithm>
#include <random>

#include "link/overlay/traffic/frequencies.h"

namespace piggy::link::overlay {
namespace {

float knob(const char* n, float d) {
  const char* v = getenv(n);
  return v ? atof(v) : d;
}  // KNOB
const size_t kMostGuessedSteps = knob("STEPS", 300'000);
constexpr size_t kLoopsPerFunction = 8;
const size_t kLongestChain = knob("CHAIN", 12);
// Left alone, a function that may call itself in two places would never end.
const float kFading = knob("FADE", 0.75);
const size_t kLongestRound = knob("ROUND", 200);
const float kStop = knob("STOP", 0.5);
constexpr uint64_t kInstructionsPerStep = 15;

class Guesser {
 public:
  Guesser(const Graph& graph, const Inputs& inputs)
      : graph_(graph),
        frequencies_(call_frequencies(graph, inputs)),
        calls_to_(graph.functions.size()) {
    for (const Call& call : graph.calls) {
      if (call.to != kNone) {
        calls_to_[call.to].push_back(&call);
      } else if (call.relocation == kNone) {
        pointer_calls_.push_back(&call);
      }
    }
    for (FunctionId id = 0; id < graph.functions.size(); ++id) {
      if (graph.functions[id].is_pointed_at && graph.functions[id].returns)
        pointed_at_.push_back(id);
    }
  }

  Run run() && {
    const size_t count = graph_.functions.size();
    // In a large program the steps run out first, so the order must not favour the first files.
    for (size_t loop = 0; loop < count * kLoopsPerFunction && run_.steps.size() < kMostGuessedSteps;
         ++loop) {
      go_round(random_() % count);
    }
    run_.instructions = run_.steps.size() * kInstructionsPerStep;
    return std::move(run_);
  }

 private:
  struct Link {
    const Call* call;
    FunctionId callee;
  };

  const Frequency& frequency_of(const Call& call) const {
    return frequencies_[&call - graph_.calls.data()];
  }
  // The standard's distributions differ from one library to the next.
  bool happens(float chance) { return static_cast<float>(random_() % 65536) < chance * 65536; }

  // Null if there is none.
  const Call* any_of(const std::vector<const Call*>& calls) {
    constexpr size_t kTries = 8;
    for (size_t tries = 0; tries < kTries && !calls.empty(); ++tries) {
      const Call* call = calls[random_() % calls.size()];
      if (happens(4 * frequency_of(*call).count)) return call;
    }
    return nullptr;
  }

  void go_round(FunctionId busy) {
    if (!graph_.functions[busy].returns && !happens(0.1)) return;
    std::vector<Link> chain;
    FunctionId top = busy;
    while (chain.size() < kLongestChain) {
      const bool by_pointer =
          graph_.functions[top].is_pointed_at && (calls_to_[top].empty() || happens(0.5));
      const Call* call = any_of(by_pointer ? pointer_calls_ : calls_to_[top]);
      if (call == nullptr) break;
      chain.push_back({call, top});
      top = call->from;
      if (frequency_of(*call).is_in_loop && happens(kStop)) break;
    }
    // Without a loop above it, it may still be called by code that the linker cannot see.
    round_.clear();
    walk(top, chain, 1);
    for (int turn = 0; turn < 2; ++turn)
      run_.steps.insert(run_.steps.end(), round_.begin(), round_.end());
  }

  // The last link of the chain is a call that this function makes for certain.
  void walk(FunctionId id, std::span<const Link> chain, float liveliness) {
    round_.push_back(id);
    for (const Call& call : graph_.calls_from(id)) {
      if (!chain.empty() && chain.back().call == &call) {
        walk(chain.back().callee, chain.first(chain.size() - 1), 1);
      } else if (round_.size() < kLongestRound && call.comes_back &&
                 happens(std::min(frequency_of(call).count, 1.0F) * liveliness)) {
        if (call.to == kNone && (call.relocation != kNone || pointed_at_.empty())) continue;
        walk(call.to != kNone ? call.to : pointed_at_[random_() % pointed_at_.size()], {},
             liveliness * kFading);
      } else {
        continue;
      }
      if (!call.is_jump()) round_.push_back(id);
    }
  }

  const Graph& graph_;
  const std::vector<Frequency> frequencies_;
  std::vector<std::vector<const Call*>> calls_to_;  // by function
  std::vector<const Call*> pointer_calls_;
  std::vector<FunctionId> pointed_at_;
  std::mt19937 random_;
  std::vector<FunctionId> round_;
  Run run_;
};

}  // namespace

Run guess_run(const Graph& graph, const Inputs& inputs) { return Guesser(graph, inputs).run(); }

}  // namespace piggy::link::overlay
