// piggy unpack: every part of an image as a file of its own.
#include "job/nest/unpack.h"
#include "cli/commands/commands.h"
#include "cli/common_options.h"
#include "cli/part_facts.h"

namespace piggy::cli {
namespace {

std::string summary_of(const job::UnpackedFile& file) {
  if (file.part == nullptr) return "the ELF file's sections";
  if (file.part->as<image::PrefixFacts>() != nullptr) return "what stands before the zImage";
  return facts_of(*file.part).title;
}

Report run_unpack(CommandLine& line, Diagnostics& diagnostics) {
  job::UnpackRequest request;
  Option folder =
      output_option(request.folder, "The folder for the parts; the kernel is DIR/Image");
  folder.placeholder = "DIR";
  line.read(
      joined({{input_operand("FILE", as_input(request.input), "Any file that piggy info knows"),
               folder, configuration_option(request.configuration)},
              part_options(request.input)}));

  const job::UnpackResult result = job::unpack(request, diagnostics);
  std::vector<Product> products;
  products.reserve(result.files.size());
  for (const job::UnpackedFile& file : result.files)
    products.push_back({file.path, file.size, summary_of(file)});
  return report_of(products);
}

}  // namespace

Command unpack_command() {
  return {"unpack", "Write every part of an image to a folder", "piggy unpack uImage -o parts",
          run_unpack};
}

}  // namespace piggy::cli
