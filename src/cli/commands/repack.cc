// piggy repack: an image with another kernel, device tree, initrd or codec, and all else kept.
#include <fmt/core.h>

#include "cli/commands/commands.h"
#include "cli/common_options.h"
#include "cli/products.h"
#include "cli/zimage_options.h"
#include "job/nest/repack.h"

namespace piggy::cli {
namespace {

Options options_of(job::RepackRequest& request) {
  const Options own = {
      input_operand("FILE", as_input(request.input), "Any file that piggy info knows"),
      output_option(request.output, "The new image"),
      {.name = "--kernel",
       .field = as_input(request.kernel),
       .help = "The new kernel: any input of piggy zimage"},
      {.name = "--which-dtb",
       .field = as_text(request.which_dtb),
       .help = "The tree that --dtb replaces: its number, or a FIT image's name",
       .placeholder = "TREE"},
      {.name = "--new-stub",
       .field = as_flag(request.wants_new_stub),
       .help = "Use piggy's stub, even with the same kernel and codec"},
      {.name = "--for",
       .field = as_choice<bool>(request.is_for_u_boot, {{"u-boot", true}}),
       .help = "u-boot: let U-Boot unpack a new codec, rather than piggy's stub",
       .placeholder = "READER",
       .excludes_previous = true},
      zimage_codec_option(request.settings)};
  const StubHelp help = {.dtb = "The new device tree, in place of the same board's",
                         .initrd = "The new initrd, for where the old one is",
                         .max_size = "Refuse to write a larger file"};
  return joined({own, kernel_options(request.settings), board_options(request.settings, help),
                 part_options(request.input)});
}

std::string summary_of(const job::Changes& changes) {
  std::string summary;
  const auto add = [&](const std::string& change) {
    summary += (summary.empty() ? "new " : ", ") + change;
  };
  if (changes.kernel) add("kernel");
  if (changes.codec) add("codec");
  if (changes.stub) add(fmt::format("stub ({})", products_of(*changes.stub).front().summary));
  if (changes.device_tree) add("device tree");
  if (changes.initrd) add("initrd");
  return changes.any() ? summary : "unchanged";
}

Report run_repack(CommandLine& line, Diagnostics& diagnostics) {
  job::RepackRequest request;
  line.read(options_of(request));
  request.workers = line.workers();

  const job::RepackResult result = job::repack(request, diagnostics);
  return report_of(
      {{request.output,
        result.size,
        summary_of(result.changes),
        {{"changed", result.changes.any()}, {"old_size", request.input.whole_file().size()}}}});
}

}  // namespace

Command repack_command() {
  return {"repack", "Change an image's kernel, device tree or codec, and keep all else",
          "piggy repack uImage -o uImage.new --kernel Image --codec armz", run_repack};
}

}  // namespace piggy::cli
