// piggy embed: a file as an object to link with, as the kernel's piggy.o is.
#include <fmt/core.h>

#include <bit>

#include "base/limits.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "elf/blob.h"

namespace piggy::cli {
namespace {

std::string name_in(const Arguments& arguments, const std::string& option) {
  if (arguments.text(option).empty()) throw UsageError(fmt::format("{} is empty", option));
  return arguments.text(option);
}

Report run_embed(const Arguments& arguments, Diagnostics&) {
  const std::string symbol = name_in(arguments, "--symbol");
  const elf::BlobObject object = {
      .machine = arguments.text("--arch") == "arm64" ? elf::Machine::aarch64 : elf::Machine::arm,
      .section = name_in(arguments, "--section"),
      .alignment = static_cast<uint32_t>(arguments.number("--align").value_or(1)),
      .start_symbol = symbol,
      .end_symbol =
          arguments.has("--end-symbol") ? name_in(arguments, "--end-symbol") : symbol + "_end"};
  if (!std::has_single_bit(object.alignment)) throw UsageError("--align must be a power of two");
  if (object.end_symbol == symbol) throw UsageError("--symbol and --end-symbol are the same");

  const Bytes file = elf::write_object(object, arguments.file("FILE"));
  write_file(arguments.text("--output"), file);
  return report_of(
      {{arguments.text("--output"),
        file.size(),
        printable(fmt::format("{} to {}, in {}", symbol, object.end_symbol, object.section)),
        {{"section", object.section}, {"symbol", symbol}, {"end_symbol", object.end_symbol}}}});
}

}  // namespace

Command embed_command() {
  return {"embed",
          "Put a file into an ELF object, between two symbols",
          "piggy embed piggy_data -o piggy.o",
          {input_operand("FILE", "Any data"),
           output_option("The object to write"),
           {.name = "--section",
            .takes = Takes::text,
            .help = "The read-only section that holds it",
            .placeholder = "NAME",
            .fallback = ".piggydata"},
           {.name = "--symbol",
            .takes = Takes::text,
            .help = "The symbol at its start",
            .placeholder = "NAME",
            .fallback = "input_data"},
           {.name = "--end-symbol",
            .takes = Takes::text,
            .help = "The symbol at its end (default: the first, with _end)",
            .placeholder = "NAME"},
           {.name = "--align", .takes = Takes::size, .help = "Its alignment", .maximum = kMiB},
           {.name = "--arch",
            .takes = Takes::choice,
            .help = "The object's architecture: arm (default) or arm64",
            .choices = {"arm", "arm64"}}},
          run_embed};
}

}  // namespace piggy::cli
