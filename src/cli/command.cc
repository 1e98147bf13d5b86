#include "cli/command.h"

namespace piggy::cli {

Option input_operand(std::string name, std::string help) {
  return {.name = std::move(name),
          .takes = Takes::input_file,
          .help = std::move(help),
          .required = true};
}

Option output_option(std::string help) {
  return {.name = "--output",
          .takes = Takes::output_file,
          .help = std::move(help),
          .alias = "-o",
          .required = true};
}

Option codec_option() {
  return {.name = "--codec",
          .takes = Takes::choice,
          .help = "gzip, lzo, lzma, xz, lz4, zstd or none",
          .choices = {"gzip", "lzo", "lzma", "xz", "lz4", "zstd", "none"}};
}

Option best_option() { return {.name = "--best", .help = "Spend time for a smaller result"}; }

}  // namespace piggy::cli
