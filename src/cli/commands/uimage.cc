// piggy uimage: U-Boot's legacy container, with the fields that the payload implies.
#include "job/u_boot/uimage.h"
#include "cli/commands/commands.h"
#include "cli/common_options.h"
#include "cli/products.h"

namespace piggy::cli {
namespace {

// One of the words that U-Boot has for a field of the header.
template <class T>
Field as_header_field(std::optional<T>& field) {
  std::vector<std::string> words;
  for (const image::uimage::Name& each : names_of(T{})) {
    if (each.word != "invalid") words.emplace_back(each.word);
  }
  return as_choice(words,
                   [&field](const Value& word) { field = image::uimage::named<T>(word.text); });
}

Options options_of(job::UImageRequest& request) {
  const Options fields = {
      {"--type", as_header_field(request.type),
       "kernel (the default), kernel_noload, ramdisk, script, multi...", "-T"},
      {"--arch", as_header_field(request.architecture),
       "As in mkimage (default: arm, or arm64 for such an Image)", "-A"},
      {"--os", as_header_field(request.os), "As in mkimage (default: linux)", "-O"},
      {"--compression", as_header_field(request.label),
       "Only the label (default: what the payload is)", "-C"}};
  return joined(
      {{input_operand("FILE", as_input(request.files), "The payload; --type multi takes several"),
        output_option(request.output, "The uImage to write")},
       header_options(request.header),
       fields,
       packing_options(request.packing, "payload"),
       part_options(request.files)});
}

Report run_uimage(CommandLine& line, Diagnostics& diagnostics) {
  job::UImageRequest request;
  line.read(options_of(request));
  request.workers = line.workers();
  return report_of(products_of(job::write_uimage(request, diagnostics)));
}

}  // namespace

Command uimage_command() {
  return {"uimage", "Wrap a file in U-Boot's legacy header",
          "piggy uimage zImage -o uImage --load 0x40008000", run_uimage};
}

}  // namespace piggy::cli
