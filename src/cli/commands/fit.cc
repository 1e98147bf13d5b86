// piggy fit: a FIT from a kernel, its device trees and an initrd, with no source to write.
#include "job/u_boot/fit.h"
#include "cli/commands/commands.h"
#include "cli/common_options.h"
#include "cli/products.h"

namespace piggy::cli {
namespace {

Options options_of(job::FitRequest& request) {
  using image::uimage::Architecture;
  return joined(
      {{input_operand("--kernel", as_input(request.kernel),
                      "An Image or a zImage, or a compressed Image"),
        output_option(request.output, "The FIT to write")},
       fit_options(request.settings, "--"),
       {{.name = "--add-key-to",
         .field = as_output(request.u_boot_tree),
         .help = "Add the public key to U-Boot's own DTB, and make it required"}},
       header_options(request.header),
       {{.name = "--arch",
         .field = as_choice<Architecture>(
             request.architecture, {{"arm", Architecture::arm}, {"arm64", Architecture::arm64}}),
         .help = "arm or arm64 (default: as the kernel shows)"}},
       packing_options(request.packing, "kernel"),
       part_options(request.kernel)});
}

Report run_fit(CommandLine& line, Diagnostics& diagnostics) {
  job::FitRequest request;
  line.read(options_of(request));
  request.workers = line.workers();
  return report_of(products_of(job::write_fit(request, diagnostics)));
}

}  // namespace

Command fit_command() {
  return {"fit", "Put a kernel, device trees and an initrd in a FIT, and sign it",
          "piggy fit --kernel zImage --dtb a.dtb --dtb b.dtb --key dev.key -o fitImage", run_fit};
}

}  // namespace piggy::cli
