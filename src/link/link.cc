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

}  // namespace

Program::Program() = default;
Program::Program(LaidOut&& laid_out) : LaidOut(std::move(laid_out)) {}
Program::Program(Program&&) noexcept = default;
Program& Program::operator=(Program&&) noexcept = default;
Program::~Program() = default;

Program link(const Options& options, const FileReader& read, Diagnostics& diagnostics) {
  Loaded loaded = load(options, read, diagnostics);
  Live live = keep_live(std::move(loaded), options, diagnostics);
  Placed placed = place(std::move(live), options, diagnostics);
  if (options.write_despite_errors) forgive(diagnostics);
  Program program{lay_out(std::move(placed), options, diagnostics)};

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
