#include "link/overlay/split/traces.h"

#include <algorithm>

#include "link/overlay/traffic/guess.h"

namespace piggy::link::overlay {
namespace {

// More would only slow the search.
constexpr size_t kMostSteps = 300'000, kStretches = 250;
// No run shows all that a program does. These stand beside the profiles, which count 1 together.
constexpr float kWeightOfGuess = 0.1, kWeightOfNovelties = 0.1;

// Of a long run, stretches from all over it.
Trace trace_of(const Run& run, size_t most, float weight, const Graph& graph,
               const Pieces& pieces) {
  Trace trace;
  const size_t count = run.steps.size(),
               length = std::max<size_t>(std::min(most, count) / kStretches, 1000);
  const size_t stride = count <= most ? length : count / std::max<size_t>(most / length, 1);
  size_t taken = 0;
  for (size_t start = 0; start < count; start += stride) {
    for (size_t step = start; step < std::min(start + length, count); ++step, ++taken) {
      const uint32_t piece = pieces.of(graph.functions[run.steps[step]].section);
      if (trace.steps.empty() || piece != trace.steps.back()) trace.steps.push_back(piece);
    }
  }
  trace.weight = weight / static_cast<float>(std::max<size_t>(taken, 1));
  return trace;
}

// The stretches in which a function has its first turns, each twice over. What this run has only
// touched may be the busiest loop of another.
Run novelties_of(const Run& run, const Graph& graph) {
  constexpr size_t kNewTurns = 8, kStretch = 100;
  Run novel;
  std::vector<uint32_t> turns(graph.functions.size());
  for (size_t start = 0; start < run.steps.size(); start += kStretch) {
    const std::span stretch =
        std::span(run.steps).subspan(start, std::min<size_t>(kStretch, run.steps.size() - start));
    bool is_new = false;
    for (const FunctionId id : stretch) is_new |= turns[id]++ < kNewTurns;
    for (int round = 0; is_new && round < 2; ++round)
      novel.steps.insert(novel.steps.end(), stretch.begin(), stretch.end());
  }
  return novel;
}

}  // namespace

std::vector<Trace> traces_of(std::span<const Run> runs, const Subject& subject,
                             const Pieces& pieces) {
  std::vector<Trace> traces;
  for (const Run& run : runs) {
    traces.push_back(trace_of(run, kMostSteps / runs.size(), 1 / static_cast<float>(runs.size()),
                              subject.graph, pieces));
    traces.push_back(trace_of(novelties_of(run, subject.graph), kMostSteps / runs.size(),
                              kWeightOfNovelties / static_cast<float>(runs.size()), subject.graph,
                              pieces));
  }
  traces.push_back(trace_of(guess_run(subject.graph, subject.inputs()), SIZE_MAX,
                            runs.empty() ? 1 : kWeightOfGuess, subject.graph, pieces));
  return traces;
}

}  // namespace piggy::link::overlay
