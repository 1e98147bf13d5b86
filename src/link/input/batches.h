// Work on each of many input sections, spread over the cores.
#pragma once

#include <iterator>
#include <vector>

#include "base/parallel.h"
#include "link/input/inputs.h"

namespace piggy::link {

// Calls `work(id, results)` for each live section that `wanted` accepts, and returns all that the
// calls appended to `results`, in the order of the sections.
template <class Result, class Wanted, class Work>
std::vector<Result> for_each_section(const Inputs& inputs, unsigned threads, Wanted wanted,
                                     Work work) {
  // A small link is one batch, and starts no thread.
  constexpr size_t kBatchCost = 1 << 18;
  constexpr size_t kRelocationCost = 32;
  std::vector<std::vector<SectionId>> batches;
  size_t cost = kBatchCost;
  for (SectionId id = 0; id < inputs.sections.size(); ++id) {
    const InputSection& section = inputs.sections[id];
    if (!section.is_live() || !wanted(section)) continue;
    if (cost >= kBatchCost) {
      batches.emplace_back();
      cost = 0;
    }
    batches.back().push_back(id);
    cost += section.content.size() + kRelocationCost * (section.records.size() + 1);
  }

  std::vector<std::vector<Result>> results(batches.size());
  parallel_for(batches.size(), threads, [&](size_t batch) {
    for (const SectionId id : batches[batch]) work(id, results[batch]);
  });
  std::vector<Result> all;
  for (std::vector<Result>& some : results) {
    std::move(some.begin(), some.end(), std::back_inserter(all));
  }
  return all;
}

}  // namespace piggy::link
