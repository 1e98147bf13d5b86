#include "link/link.h"

#include <algorithm>
#include <utility>

#include "link/layout/check/checks.h"
#include "link/layout/spill.h"
#include "link/output/comment.h"

namespace piggy::link {
namespace {

// For --noinhibit-exec.
void forgive(Diagnostics& diagnostics) {
  const Diagnostics before = std::exchange(diagnostics, {});
  for (Diagnostic each : before.all()) {
    each.severity = std::min(each.severity, Severity::warning);
    diagnostics.add(std::move(each));
  }
}

// Only the last layout shows what a split or a region takes with its veneers. Nothing if that fits.
std::optional<Margins> wider(const Margins& old, const LaidOut& program, const Options& options) {
  Margins margins = old;
  if (program.split) {
    const auto& [section, limit] = *options.overlays.split;
    const uint64_t ram =
        overlay::ram_of(*program.split, section, program.placement, program.layout);
    if (ram > limit) {
      margins.of_split = std::min<uint64_t>(2 * uint64_t{old.of_split} + (ram - limit), limit);
      return margins;
    }
  }
  bool is_wider = false;
  margins.of_regions.resize(program.used_after_spilling.size());
  for (size_t index = 0; index < margins.of_regions.size(); ++index) {
    const Region& region = program.layout.regions[index];
    const uint64_t before = program.used_after_spilling[index];
    if (region.used <= region.length || region.used <= before + margins.of_regions[index]) continue;
    margins.of_regions[index] = region.used - before;
    is_wider = true;
  }
  return is_wider ? std::optional(margins) : std::nullopt;
}

// The estimates are rarely too low, and then the link starts again.
LaidOut lay_out_within_limits(const Options& options, const FileReader& read,
                              lto::Compiler* compiler, Diagnostics& diagnostics) {
  const Diagnostics at_first = diagnostics;
  for (Margins margins;; diagnostics = at_first) {
    Loaded loaded = load(options, read, compiler, diagnostics);
    Live live = keep_live(std::move(loaded), options, diagnostics);
    Placed placed = place(std::move(live), options, diagnostics);
    if (options.write_despite_errors) forgive(diagnostics);
    LaidOut program = lay_out(std::move(placed), options, margins, diagnostics);
    std::optional<Margins> next =
        diagnostics.has_errors() ? std::nullopt : wider(margins, program, options);
    if (!next) return program;
    margins = std::move(*next);
  }
}

void check(const LaidOut& program, const Options& options, Diagnostics& diagnostics) {
  const Addresses addresses = program.addresses();
  for (const Diagnostic& problem : program.layout.problems) diagnostics.add(problem);
  // The addresses of a partial link mean nothing yet.
  if (options.relocatable) return;
  arm::check_gateways(program.gateways, addresses, program.placement, diagnostics);
  check_layout(addresses, program.placement, options, diagnostics);
  if (options.spills)
    report_spills(addresses, program.placement, program.matches, options, diagnostics);
  if (const auto& moving = program.makers->moving) moving->check(addresses, diagnostics);
}

}  // namespace

Program::Program() = default;
Program::Program(LaidOut&& laid_out) : LaidOut(std::move(laid_out)) {}
Program::Program(Program&&) noexcept = default;
Program& Program::operator=(Program&&) noexcept = default;
Program::~Program() = default;

Program link(const Options& options, const FileReader& read, Diagnostics& diagnostics,
             lto::Compiler* compiler) {
  if (options.unsupported) throw Unsupported(*options.unsupported);
  Program program{lay_out_within_limits(options, read, compiler, diagnostics)};

  // After a fault in the overlays, there are no tables to write.
  const bool forgives = options.write_despite_errors && !diagnostics.has_errors();
  check(program, options, diagnostics);
  if (forgives) forgive(diagnostics);
  if (diagnostics.has_errors()) return program;

  if (program.names_the_linker) program.layout = with_linker_comment(std::move(program.layout));
  const FileContent file = write_program(program, options, diagnostics);
  if (forgives) forgive(diagnostics);
  if (!diagnostics.has_errors()) program.file = file;
  program.symbols =
      arm::with_gateways(std::move(program.symbols), program.gateways, program.inputs);
  return program;
}

}  // namespace piggy::link
