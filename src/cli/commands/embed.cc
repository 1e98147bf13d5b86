// piggy embed: a file as an object to link with, as the kernel's piggy.o is.
#include <fmt/core.h>

#include "base/limits.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/common_options.h"
#include "job/embed.h"

namespace piggy::cli {
namespace {

Options options_of(job::EmbedRequest& request) {
  using elf::Machine;
  return {input_operand("FILE", as_input(request.input), "Any data"),
          output_option(request.output, "The object to write"),
          {.name = "--section",
           .field = as_text(request.section),
           .help = "The read-only section that holds it",
           .placeholder = "NAME",
           .fallback = ".piggydata"},
          {.name = "--symbol",
           .field = as_text(request.symbol),
           .help = "The symbol at its start",
           .placeholder = "NAME",
           .fallback = "input_data"},
          {.name = "--end-symbol",
           .field = as_text(request.end_symbol),
           .help = "The symbol at its end (default: the first, with _end)",
           .placeholder = "NAME"},
          {.name = "--align",
           .field = as_size(request.alignment),
           .help = "Its alignment",
           .maximum = kMiB},
          {.name = "--arch",
           .field = as_choice<Machine>(request.machine,
                                       {{"arm", Machine::arm}, {"arm64", Machine::aarch64}}),
           .help = "The object's architecture: arm (default) or arm64"}};
}

Report run_embed(CommandLine& line, Diagnostics&) {
  job::EmbedRequest request;
  line.read(joined({options_of(request), part_options(request.input)}));

  const auto [object, size] = job::embed(request);
  const std::string& symbol = object.start_symbol;
  return report_of(
      {{request.output,
        size,
        printable(fmt::format("{} to {}, in {}", symbol, object.end_symbol, object.section)),
        {{"section", object.section}, {"symbol", symbol}, {"end_symbol", object.end_symbol}}}});
}

}  // namespace

Command embed_command() {
  return {"embed", "Put a file into an ELF object, between two symbols",
          "piggy embed piggy_data -o piggy.o", run_embed};
}

}  // namespace piggy::cli
