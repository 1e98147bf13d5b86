#include "boot/rehearsal/rehearsal.h"

#include <algorithm>

#include "boot/rehearsal/steps.h"

namespace piggy::boot {
namespace {

Trace play(const Subject& subject, const Scenario& scenario, const Layout& layout) {
  Memory memory(scenario);
  std::optional<Entry> entry = run_loader(subject, layout, memory);
  if (entry && !subject.is_arm64 && entry->address > UINT32_MAX) {
    memory.report(Severity::error, entry->knob, "32-bit code cannot start above 4 GiB");
    entry.reset();
  } else if (entry && subject.stub) {
    entry = subject.stub->descriptor ? run_piggys_stub(subject, *entry, memory)
                                     : run_kernels_stub(subject, *entry, memory);
  }
  const Range kernel = entry ? start_linux(subject, *entry, memory) : Range{};
  return std::move(memory).finish(kernel);
}

bool is_error(const Finding& finding) { return finding.diagnostic.severity == Severity::error; }

}  // namespace

Trace rehearse(const Subject& subject, const std::vector<Scenario>& scenarios,
               const Layout& layout) {
  Trace all;
  std::vector<std::vector<const Scenario*>> found_in;  // for each finding
  bool has_failed = false;
  for (const Scenario& scenario : scenarios) {
    Trace trace = play(subject, scenario, layout);
    const bool fails = std::ranges::any_of(trace.findings, is_error);
    if (&scenario == &scenarios.front() || (fails && !has_failed)) {
      all.stages = std::move(trace.stages);
      all.kernel = trace.kernel;
    }
    has_failed = has_failed || fails;
    for (Finding& finding : trace.findings) {
      const size_t index =
          std::ranges::find(all.findings, finding.topic, &Finding::topic) - all.findings.begin();
      if (index == all.findings.size()) {
        all.findings.push_back(std::move(finding));
        found_in.emplace_back();
      }
      std::vector<const Scenario*>& where = found_in[index];
      if (where.empty() || where.back() != &scenario) where.push_back(&scenario);
    }
  }
  for (size_t index = 0; index < all.findings.size(); ++index) {
    if (found_in[index].size() == scenarios.size()) continue;
    all.findings[index].diagnostic.details.push_back(
        "only with " + describe(found_in[index], scenarios) + "; --loader names the board's");
  }
  return all;
}

}  // namespace piggy::boot
