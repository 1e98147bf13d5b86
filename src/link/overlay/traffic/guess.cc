#include "link/overlay/traffic/guess.h"

#include <algorithm>
#include <random>

#include "link/overlay/traffic/frequencies.h"

namespace piggy::link::overlay {
namespace {

constexpr size_t kMostGuessedSteps = 1'000'000, kLoopsPerFunction = 20;
constexpr size_t kLongestChain = 12;
// Left alone, a function that may call itself in two places would never end.
constexpr float kFading = 0.85;
constexpr size_t kLongestDetour = 24;

class Guesser {
 public:
  Guesser(const Graph& graph, const Inputs& inputs)
      : functions_(graph.functions), edges_from_(functions_.size()), edges_to_(functions_.size()) {
    const std::vector<Frequency> frequencies = call_frequencies(graph, inputs);
    for (size_t index = 0; index < graph.calls.size(); ++index) {
      const Call& call = graph.calls[index];
      if (call.to == kNone && !call.is_through_pointer()) continue;
      edges_from_[call.from].push_back({call.from, call.to, frequencies[index], call.comes_back});
    }
    // A function that takes another's address often has it called at once.
    for (const Reference& each : graph.references) {
      if (each.kind != Reference::Kind::function_pointer || each.from == kNone) continue;
      edges_from_[each.from].push_back({each.from, each.to, {0.5}, functions_[each.to].returns});
    }
    for (FunctionId id = 0; id < functions_.size(); ++id) {
      if (functions_[id].returns_from_pointer_calls()) pointed_at_.push_back(id);
      for (const Edge& edge : edges_from_[id]) {
        (edge.to != kNone ? edges_to_[edge.to] : pointer_calls_).push_back(&edge);
      }
    }
  }

  Run run() && {
    // In a large program the steps run out first, so the order must not favour the first files.
    std::vector<FunctionId> order;
    for (FunctionId id = 0; id < functions_.size(); ++id) {
      order.push_back(id);
      std::swap(order.back(), order[random_() % order.size()]);
    }
    const size_t loops = order.size() * kLoopsPerFunction;
    for (size_t loop = 0; loop < loops && run_.steps.size() < kMostGuessedSteps; ++loop) {
      go_round(order[loop % order.size()]);
    }
    return std::move(run_);
  }

 private:
  struct Edge {
    FunctionId from, to;  // the second is kNone for a pointer
    Frequency frequency;
    bool comes_back;
  };
  struct Link {
    const Edge* edge;
    FunctionId callee;
  };

  // The standard's distributions differ from one library to the next.
  bool happens(float chance) { return static_cast<float>(random_() % 65536) < chance * 65536; }

  // Null if all are rare.
  const Edge* any_of(const std::vector<const Edge*>& edges) {
    constexpr size_t kTries = 8;
    for (size_t tries = 0; tries < kTries && !edges.empty(); ++tries) {
      const Edge* edge = edges[random_() % edges.size()];
      if (happens(4 * edge->frequency.count)) return edge;
    }
    return nullptr;
  }

  void go_round(FunctionId busy) {
    if (!functions_[busy].returns && !happens(0.1)) return;
    std::vector<Link> chain;
    FunctionId top = busy;
    while (chain.size() < kLongestChain) {
      const bool by_pointer =
          functions_[top].is_pointed_at && (edges_to_[top].empty() || happens(0.5));
      const Edge* edge = any_of(by_pointer ? pointer_calls_ : edges_to_[top]);
      if (edge == nullptr) break;
      chain.push_back({edge, top});
      top = edge->from;
      if (edge->frequency.is_in_loop && happens(0.5)) break;
    }
    round_.clear();
    follow(top, chain);
    for (int turn = 0; turn < 2; ++turn) {
      run_.steps.insert(run_.steps.end(), round_.begin(), round_.end());
    }
  }

  // The last link of the chain is a call that this function makes for certain.
  void follow(FunctionId id, std::span<const Link> chain) {
    constexpr float kMostCalls = 200;
    const float liveliness =
        std::min(1.0F, kMostCalls / static_cast<float>(edges_from_[id].size() + 1));
    round_.push_back(id);
    for (const Edge& edge : edges_from_[id]) {
      if (!chain.empty() && chain.back().edge == &edge) {
        follow(chain.back().callee, chain.first(chain.size() - 1));
        round_.push_back(id);
      } else {
        perhaps(edge, liveliness, round_.size() + kLongestDetour);
      }
    }
  }

  void perhaps(const Edge& edge, float liveliness, size_t limit) {
    if (round_.size() >= limit || !edge.comes_back || (edge.to == kNone && pointed_at_.empty()) ||
        !happens(std::min(edge.frequency.count, 1.0F) * liveliness)) {
      return;
    }
    const FunctionId id = edge.to != kNone ? edge.to : pointed_at_[random_() % pointed_at_.size()];
    round_.push_back(id);
    for (const Edge& next : edges_from_[id]) {
      if (round_.size() >= limit) break;
      perhaps(next, liveliness * kFading, limit);
    }
    round_.push_back(edge.from);
  }

  const std::vector<Function>& functions_;
  std::vector<std::vector<Edge>> edges_from_;  // by function, as is the next
  std::vector<std::vector<const Edge*>> edges_to_;
  std::vector<const Edge*> pointer_calls_;
  std::vector<FunctionId> pointed_at_;
  std::mt19937 random_;
  std::vector<FunctionId> round_;
  Run run_;
};

}  // namespace

Run guess_run(const Graph& graph, const Inputs& inputs) { return Guesser(graph, inputs).run(); }

}  // namespace piggy::link::overlay
