// From Loaded to Live: which sections stay.
#include "link/arm/check/unsupported.h"
#include "link/layout/place/gc.h"
#include "link/output/comment.h"
#include "link/phases.h"

namespace piggy::link {

Live keep_live(Loaded loaded, const Options& options, Diagnostics& diagnostics) {
  Live live{std::move(loaded)};
  const script::Script& script = *live.script;
  Inputs& inputs = live.inputs;

  Matched matched = match_sections(script, inputs, options);
  live.matches = std::move(matched.matches);
  inputs.apply(std::move(matched.edits));
  live.names_the_linker = wants_comment(live.comment_probe, live.matches, inputs, options);
  inputs.apply({.fates = {{live.comment_probe, Fate::dropped}}});
  live.script_symbols =
      declare_script_symbols(script, live.matches, inputs, options.relocatable, live.symbols);

  Garbage garbage =
      collect_garbage(options, script, live.matches, live.script_symbols, inputs, live.symbols);
  inputs.apply(std::move(garbage.edits));
  note_what_the_script_keeps(garbage.reasons, inputs, live.symbols, diagnostics);
  forget_empty_boundaries(inputs, live.script_symbols, live.symbols);
  explain_liveness(options.why_live, garbage.reasons, inputs, live.symbols, diagnostics);
  inputs.apply(live.makers->got.drop_if_unused(inputs));
  if (const auto& moving = live.makers->moving) inputs.apply(moving->drop_unused(inputs));
  if (!options.relocatable) arm::refuse_unsupported(inputs, live.symbols);
  return live;
}

}  // namespace piggy::link
