// piggy flat: an ELF file as the bytes that go into memory.
#include <fmt/core.h>

#include "cli/commands/commands.h"
#include "cli/common_options.h"
#include "job/flat.h"

namespace piggy::cli {
namespace {

Options options_of(job::FlatRequest& request) {
  using image::FlatFormat;
  image::FlatOptions& flat = request.options;
  return {input_operand("ELF", as_input(request.input),
                        "A linked program: 32 or 64 bits, either byte order"),
          output_option(request.output, "The image to write"),
          {.name = "--remove",
           .field = as_text(flat.remove),
           .help = "Leave out sections; takes wildcards, and may be repeated",
           .alias = "-R",
           .placeholder = "SECTION"},
          {.name = "--only",
           .field = as_text(flat.only),
           .help = "Leave out all other sections; likewise",
           .placeholder = "SECTION"},
          {.name = "--format",
           .field = as_choice<FlatFormat>(flat.format, {{"binary", FlatFormat::binary},
                                                        {"ihex", FlatFormat::ihex},
                                                        {"srec", FlatFormat::srec}}),
           .help = "binary, ihex or srec",
           .fallback = "binary"},
          {.name = "--gap-fill",
           .field = as_address(flat.gap_fill),
           .help = "Fill the gaps between sections, as erased flash is with 0xff",
           .placeholder = "BYTE",
           .maximum = 0xff},
          {.name = "--pad-to",
           .field = as_address(flat.pad_to),
           .help = "Fill up to this load address"},
          {.name = "--allow-padding",
           .field = as_flag(flat.allow_padding),
           .help = "Write the image even if it is nearly all padding"}};
}

Report run_flat(CommandLine& line, Diagnostics& diagnostics) {
  job::FlatRequest request;
  line.read(joined({options_of(request), part_options(request.input)}));

  const job::FlatResult flat = job::write_flat(request, diagnostics);
  return report_of({{request.output,
                     flat.size,
                     fmt::format("loads at {:#010x}", flat.load_address),
                     {{"load_address", fmt::format("{:#x}", flat.load_address)}}}});
}

}  // namespace

Command flat_command() {
  return {"flat", "Write an ELF file's sections by load address: binary, Intel HEX or S-records",
          "piggy flat vmlinux -o Image", run_flat};
}

}  // namespace piggy::cli
