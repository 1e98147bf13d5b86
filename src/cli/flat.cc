// piggy flat: an ELF file as the bytes that go into memory.
#include "image/flat.h"

#include <fmt/core.h>

#include "cli/commands.h"

namespace piggy::cli {
namespace {

Report run(const Arguments& arguments, Diagnostics& diagnostics) {
  const ByteView input = arguments.file("ELF");
  const image::FlatOptions options{.remove = arguments.all("--remove"),
                                   .allow_padding = arguments.has("--allow-padding")};
  const image::Flat flat = within(arguments.text("ELF"), [&] {
    return image::flatten(elf::read_elf(input), options, diagnostics);
  });
  write_file(arguments.text("--output"), flat.bytes);
  return report_of({{arguments.text("--output"),
                     flat.bytes.size(),
                     fmt::format("loads at {:#010x}", flat.load_address),
                     {{"load_address", fmt::format("{:#x}", flat.load_address)}}}});
}

}  // namespace

Command flat_command() {
  return {"flat",
          "Write an ELF file's sections as a flat binary, by load address",
          "piggy flat vmlinux -o Image",
          {input_operand("ELF", "A linked program: 32 or 64 bits, either byte order"),
           output_option("The binary to write"),
           {.name = "--remove",
            .takes = Takes::text,
            .help = "Leave out sections; takes wildcards, and may be repeated",
            .alias = "-R",
            .placeholder = "SECTION",
            .repeats = true},
           {.name = "--allow-padding", .help = "Write the image even if it is nearly all padding"}},
          run};
}

}  // namespace piggy::cli
