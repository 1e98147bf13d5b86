#include "link/link.h"

#include <algorithm>
#include <utility>

#include "link/layout/check/checks.h"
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

// Only the last layout shows what a split takes with its veneers. It is rarely more than the
// estimate, and then the link starts again.
LaidOut lay_out_within_limit(const Options& options, const FileReader& read,
                             Diagnostics& diagnostics) {
  const Diagnostics at_first = diagnostics;
  for (uint32_t spare = 0;; diagnostics = at_first) {
    Loaded loaded = load(options, read, diagnostics);
    Live live = keep_live(std::move(loaded), options, diagnostics);
    Placed placed = place(std::move(live), options, diagnostics);
    if (options.write_despite_errors) forgive(diagnostics);
    LaidOut program = lay_out(std::move(placed), options, spare, diagnostics);
    if (!program.split || diagnostics.has_errors()) return program;
    const auto& [section, limit] = *options.overlays.split;
    const uint64_t ram =
        overlay::ram_of(*program.split, section, program.placement, program.layout);
    if (ram <= limit) return program;
    spare = std::min<uint64_t>(2 * uint64_t{spare} + (ram - limit), limit);
  }
}

}  // namespace

Program::Program() = default;
Program::Program(LaidOut&& laid_out) : LaidOut(std::move(laid_out)) {}
Program::Program(Program&&) noexcept = default;
Program& Program::operator=(Program&&) noexcept = default;
Program::~Program() = default;

Program link(const Options& options, const FileReader& read, Diagnostics& diagnostics) {
  Program program{lay_out_within_limit(options, read, diagnostics)};

  // After a fault in the overlays, there are no tables to write.
  const bool forgives = options.write_despite_errors && !diagnostics.has_errors();
  check_layout(program.addresses(), program.placement, options, diagnostics);
  if (forgives) forgive(diagnostics);
  if (diagnostics.has_errors()) return program;

  if (program.names_the_linker) program.layout = with_linker_comment(std::move(program.layout));
  const FileContent file = write_program(program, options, diagnostics);
  if (forgives) forgive(diagnostics);
  if (!diagnostics.has_errors()) program.file = file;
  return program;
}

}  // namespace piggy::link
