// From Live to Placed: where each section goes, and what of it is written.
#include "link/arm/check/labels.h"
#include "link/fold/fold.h"
#include "link/layout/check/undefined.h"
#include "link/layout/place/frames.h"
#include "link/phases.h"

namespace piggy::link {

Placed place(Live live, const Options& options, Diagnostics& diagnostics) {
  Placed placed{std::move(live)};
  Inputs& inputs = placed.inputs;

  Arranged arranged = place_sections(*placed.script, placed.matches, inputs, options, diagnostics);
  placed.placement = std::move(arranged.placement);
  inputs.apply(std::move(arranged.edits));
  inputs.apply(edit_frames(placed.placement, inputs, placed.symbols, options.relocatable));

  if (options.relocatable) {
    check_required(options, inputs, placed.symbols, placed.missed, diagnostics);
    return placed;
  }
  // Only now is it known which references are left.
  check_references(options, inputs, placed.symbols, placed.missed, diagnostics);
  arm::check_labels(inputs, placed.symbols, placed.attributes.core, options.threads, diagnostics);

  Merged merged = merge_sections(placed.placement, inputs, options.threads);
  placed.merged = std::move(merged.sections);
  inputs.apply(std::move(merged.edits));
  placed.symbols = placed.merged.relocated(std::move(placed.symbols));
  if (options.folding == Folding::none) return placed;

  inputs.apply(fold_sections({inputs, placed.symbols, placed.script_symbols, placed.matches,
                              placed.placement, placed.merged},
                             options, diagnostics));
  placed.symbols = after_folding(std::move(placed.symbols), inputs);
  inputs.apply(edit_frames(placed.placement, inputs, placed.symbols, options.relocatable));
  return placed;
}

}  // namespace piggy::link
