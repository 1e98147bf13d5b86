// piggy flat: an ELF file as the bytes that go into memory.
#include "image/flat/flat.h"

#include <fmt/core.h>

#include "cli/commands/commands.h"

namespace piggy::cli {
namespace {

Report run_flat(const Arguments& arguments, Diagnostics& diagnostics) {
  const ByteView input = arguments.file("ELF");
  const image::FlatOptions options{
      .remove = arguments.all("--remove"),
      .only = arguments.all("--only"),
      .allow_padding = arguments.has("--allow-padding"),
      .gap_fill = arguments.number("--gap-fill"),
      .pad_to = arguments.number("--pad-to").value_or(0),
      .format = image::flat_format_named(arguments.text("--format")).value(),
      .title = arguments.text("--output")};
  const image::Flat flat = within(arguments.text("ELF"), [&] {
    return image::flatten(elf::read_elf(input), options, diagnostics);
  });
  write_pieces(arguments.text("--output"), flat.pieces);
  return report_of({{arguments.text("--output"),
                     end_of(flat.pieces),
                     fmt::format("loads at {:#010x}", flat.load_address),
                     {{"load_address", fmt::format("{:#x}", flat.load_address)}}}});
}

}  // namespace

Command flat_command() {
  return {"flat",
          "Write an ELF file's sections by load address: binary, Intel HEX or S-records",
          "piggy flat vmlinux -o Image",
          {input_operand("ELF", "A linked program: 32 or 64 bits, either byte order"),
           output_option("The image to write"),
           {.name = "--remove",
            .takes = Takes::text,
            .help = "Leave out sections; takes wildcards, and may be repeated",
            .alias = "-R",
            .placeholder = "SECTION",
            .repeats = true},
           {.name = "--only",
            .takes = Takes::text,
            .help = "Leave out all other sections; likewise",
            .placeholder = "SECTION",
            .repeats = true},
           {.name = "--format",
            .takes = Takes::choice,
            .help = "binary, ihex or srec",
            .choices = {"binary", "ihex", "srec"},
            .fallback = "binary"},
           {.name = "--gap-fill",
            .takes = Takes::address,
            .help = "Fill the gaps between sections, as erased flash is with 0xff",
            .placeholder = "BYTE",
            .maximum = 0xff},
           {.name = "--pad-to", .takes = Takes::address, .help = "Fill up to this load address"},
           {.name = "--allow-padding", .help = "Write the image even if it is nearly all padding"}},
          run_flat};
}

}  // namespace piggy::cli
