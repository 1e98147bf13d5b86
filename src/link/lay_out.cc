// From Placed to LaidOut: addresses, and the sizes of the sections that depend on them.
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

LaidOut lay_out(Placed placed, const Options& options, uint32_t spare, Diagnostics& diagnostics) {
  LaidOut program{std::move(placed)};
  if (program.runtime) {
    const overlay::Runtime runtime =
        overlay::with_threads(*program.runtime, program.inputs, program.symbols);
    program = add_overlays(std::move(program), runtime, options, spare, diagnostics);
  }
  const std::vector<Maker*> makers = program.makers->in_order();
  program = settle(std::move(program), makers, options, diagnostics);

  const overlay::Overlays* overlays = program.makers->overlays.get();
  if (overlays != nullptr) overlays->check(program.addresses(), program.placement, diagnostics);
  program.overlays = overlays != nullptr ? overlays->summarize(program.addresses())
                                         : overlay::summarize(program.layout);
  return program;
}

}  // namespace piggy::link
