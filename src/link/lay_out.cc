// From Placed to LaidOut: addresses, and the sizes of the sections that depend on them.
#include "link/layout/spill.h"
#include "link/phases.h"

namespace piggy::link {
namespace {

// Repeats the layout until the sections of these makers fit it.
LaidOut settle(LaidOut program, std::span<Maker* const> makers, const Options& options,
               Diagnostics& diagnostics) {
  for (;;) {
    program.layout = assign_addresses(program.placement, program.script_symbols, program.inputs,
                                      program.symbols, options);
    Changes changes =
        program.makers->resize(makers, program.addresses(), program.placement, diagnostics);
    if (changes.empty()) return program;
    program.inputs.apply(std::exchange(changes.edits, {}));
    program.placement = changed(std::move(program.placement), std::move(changes), program.inputs);
  }
}

// It comes before the other makers, as they count on the order of the code.
LaidOut spill_sections(LaidOut program, const Options& options, std::span<const uint64_t> margins,
                       Diagnostics& diagnostics) {
  Maker* const got[] = {&program.makers->got};
  for (;;) {
    program = settle(std::move(program), got, options, diagnostics);
    Changes changes =
        spill(program.addresses(), program.placement, program.matches, options, margins);
    if (changes.empty()) break;
    program.placement = changed(std::move(program.placement), std::move(changes), program.inputs);
  }
  for (const Region& region : program.layout.regions)
    program.used_after_spilling.push_back(region.used);
  return program;
}

// It takes a layout to see which sections share addresses.
LaidOut add_overlays(LaidOut program, const overlay::Runtime& runtime, const Options& options,
                     uint32_t spare, Diagnostics& diagnostics) {
  program.inputs.apply(overlay::trim_manager(runtime, program.inputs, program.symbols));
  Maker* const got[] = {&program.makers->got};
  program = settle(std::move(program), got, options, diagnostics);

  const std::string entry = entry_name(options, *program.script).value_or(kDefaultEntry);
  overlay::Options wanted = options.overlays;
  if (wanted.split && !diagnostics.has_errors()) {
    program.split = std::make_unique<overlay::Split>(
        overlay::split_section({options, program.addresses(), program.placement, runtime,
                                program.attributes.core, program.profiles, entry},
                               spare, diagnostics));
    program.placement = std::move(program.split->placement);
    if (program.split->has_base) wanted.base = wanted.split->section;
    program = settle(std::move(program), got, options, diagnostics);
  }

  overlay::Planned planned = overlay::plan_overlays(
      wanted, runtime, {entry, program.profiles, program.inputs, program.placement, program.layout},
      std::move(program.symbols), diagnostics);
  program.symbols = std::move(planned.symbols);
  program.inputs.apply(std::move(planned.edits));
  program.redirections = Redirections(program.inputs, planned.redirections);
  program.makers->overlays = std::make_unique<overlay::Overlays>(std::move(planned.plan));
  return program;
}

}  // namespace

LaidOut lay_out(Placed placed, const Options& options, const Margins& margins,
                Diagnostics& diagnostics) {
  LaidOut program{std::move(placed)};
  if (options.spills && !options.relocatable)
    program = spill_sections(std::move(program), options, margins.of_regions, diagnostics);
  if (program.runtime) {
    const overlay::Runtime runtime =
        overlay::with_threads(*program.runtime, program.inputs, program.symbols);
    program = add_overlays(std::move(program), runtime, options, margins.of_split, diagnostics);
  }
  const std::vector<Maker*> makers = program.makers->in_order();
  program = settle(std::move(program), makers, options, diagnostics);

  if (options.relocatable) return program;

  const overlay::Overlays* overlays = program.makers->overlays.get();
  if (overlays != nullptr) overlays->check(program.addresses(), program.placement, diagnostics);
  program.overlays = overlays != nullptr ? overlays->summarize(program.addresses())
                                         : overlay::summarize(program.layout);
  return program;
}

}  // namespace piggy::link
