// piggy zimage: a kernel behind piggy's self-decompressing stub.
#include "cli/commands/commands.h"
#include "cli/write_outputs.h"
#include "cli/zimage_step.h"

namespace piggy::cli {
namespace {

Report run_zimage(const Arguments& arguments, Diagnostics& diagnostics) {
  const image::Kernel kernel = read_input_kernel(arguments, diagnostics);
  Report report = write_outputs(
      make_zimage_outputs(kernel, arguments.text("--output"), arguments, diagnostics));
  report.fields.emplace_back("kernel", facts_of(kernel));
  return report;
}

}  // namespace

Command zimage_command() {
  return {"zimage", "Make a self-decompressing kernel", "piggy zimage vmlinux -o zImage --codec xz",
          joined({{input_operand("INPUT", "A vmlinux, an Image, or any image that holds one"),
                   output_option("The zImage to write")},
                  zimage_options()}),
          run_zimage};
}

}  // namespace piggy::cli
