// piggy zimage: a kernel behind piggy's self-decompressing stub.
#include "job/zimage/zimage.h"
#include "cli/commands/commands.h"
#include "cli/common_options.h"
#include "cli/products.h"
#include "cli/zimage_options.h"

namespace piggy::cli {
namespace {

Report run_zimage(CommandLine& line, Diagnostics& diagnostics) {
  job::ZImageRequest request;
  line.read(joined({{input_operand("INPUT", as_input(request.input),
                                   "A vmlinux, an Image, or any image that holds one"),
                     output_option(request.output, "The zImage to write")},
                    zimage_options(request.settings, request.stub_elf),
                    part_options(request.input)}));
  request.workers = line.workers();

  const job::ZImageResult result = job::write_zimage(request, diagnostics);
  Report report = report_of(products_of(result.made));
  report.fields.emplace_back("kernel", facts_of(result.kernel));
  return report;
}

}  // namespace

Command zimage_command() {
  return {"zimage", "Make a self-decompressing kernel", "piggy zimage vmlinux -o zImage",
          run_zimage};
}

}  // namespace piggy::cli
