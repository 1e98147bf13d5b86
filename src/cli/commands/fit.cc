// piggy fit: a FIT from a kernel, its device trees and an initrd, with no source to write.
#include <fmt/core.h>

#include "cli/commands/commands.h"
#include "cli/fit_step.h"
#include "cli/uimage_step.h"
#include "cli/write_outputs.h"
#include "image/nest/identify.h"

namespace piggy::cli {
namespace {

using image::Kind;

void require_bare_kernel(ByteView input) {
  const Kind kind = image::identify(input);
  if (kind == Kind::empty) throw Error("the file is empty");
  if (kind == Kind::elf || kind == Kind::uimage || kind == Kind::device_tree ||
      kind == Kind::efi_zboot) {
    throw Error(
        fmt::format("this is {}, which U-Boot would run as code", image::describe(input)),
        "give the Image or the zImage; piggy build --fit starts from a vmlinux or a uImage");
  }
}

Report run_fit(const Arguments& arguments, Diagnostics& diagnostics) {
  const std::string path = arguments.text("--kernel");
  within(path, [&] { require_bare_kernel(arguments.file("--kernel")); });
  const FileContent kernel = read_payload(arguments, "--kernel");
  return write_outputs(
      make_fit_outputs(within(path, [&] { return image::uimage::examine(kernel.bytes()); }),
                       arguments.text("--output"), arguments, "--", diagnostics));
}

}  // namespace

Command fit_command() {
  Option codec = codec_option();
  codec.help = "Compress the kernel for U-Boot first: gzip, lzo, lzma, lz4 or zstd";
  return {"fit", "Put a kernel, device trees and an initrd in a FIT, and sign it",
          "piggy fit --kernel zImage --dtb a.dtb --dtb b.dtb --key dev.key -o fitImage",
          joined({{input_operand("--kernel", "An Image or a zImage, or a compressed Image"),
                   output_option("The FIT to write")},
                  fit_options("--"),
                  {{.name = "--add-key-to",
                    .takes = Takes::output_file,
                    .help = "Add the public key to U-Boot's own DTB, and make it required"}},
                  uimage_options(),
                  {{.name = "--arch",
                    .takes = Takes::choice,
                    .help = "arm or arm64 (default: as the kernel shows)",
                    .choices = {"arm", "arm64"}},
                   codec,
                   best_option()}}),
          run_fit};
}

}  // namespace piggy::cli
