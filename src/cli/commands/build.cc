// piggy build: the whole chain, redoing only what changed, as kbuild's if_changed does.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/common_options.h"
#include "cli/products.h"
#include "cli/terminal.h"
#include "cli/zimage_options.h"
#include "job/build.h"

namespace piggy::cli {
namespace {

struct ShownStep {
  const job::BuildStep& step;
  std::vector<Product> products;
};

std::vector<Product> plain_products(const job::BuildStep& step, const std::string& summary) {
  std::vector<Product> products;
  products.reserve(step.outputs.size());
  for (const job::Output& output : step.outputs)
    products.push_back({output.path, output.size(), summary});
  return products;
}

constexpr const char* kUpToDate = "up to date";

ShownStep shown_image(const job::BuildStep& step, const image::Kernel& kernel) {
  const std::string summary =
      fmt::format("{}{}, text offset {:#x}",
                  kernel.release.empty() ? "" : fmt::format("Linux {}, ", kernel.release),
                  image::name_of(kernel.cpu), kernel.text_offset);
  return {step, plain_products(step, step.reasons.empty() ? kUpToDate : summary)};
}

template <class Made>
ShownStep shown(const job::BuildStep& step, const std::optional<Made>& made) {
  return {step, made ? products_of(*made) : plain_products(step, kUpToDate)};
}

Report report_steps(const std::vector<ShownStep>& steps, bool why) {
  size_t width = 0;
  for (const auto& [step, products] : steps) {
    for (const Product& product : products) width = std::max(width, product.path.size());
  }
  std::string text;
  Json::List outputs;
  for (const auto& [step, products] : steps) {
    for (const Product& product : products) {
      text += line_of(product, width);
      Json::Fields fields = fields_of(product);
      fields.emplace_back("step", step.name);
      fields.emplace_back("rebuilt", !step.reasons.empty());
      fields.emplace_back("why", Json::List(step.reasons.begin(), step.reasons.end()));
      outputs.emplace_back(std::move(fields));
    }
    if (!why) continue;
    for (const std::string& reason : step.reasons) {
      text += fmt::format("  because {}\n", printable(reason));
    }
  }
  return {text, {{"outputs", outputs}}};
}

Report run_build(CommandLine& line, Diagnostics& diagnostics) {
  job::BuildRequest request;
  bool why = false;
  Option folder = output_option(request.folder, "The folder for Image, zImage and uImage");
  folder.placeholder = "DIR";
  line.read(joined({{input_operand("INPUT", as_input(request.input),
                                   "A vmlinux, an Image, or any image that holds one"),
                     folder},
                    step_options(request),
                    part_options(request.input),
                    {{.name = "--why", .field = as_flag(why), .help = "Say why each step ran"}}}));
  request.workers = line.workers();
  request.before_waiting = [&] {
    print({Severity::note, "waiting for another build in " + request.folder});
  };

  const job::BuildResult result = job::build(request, diagnostics);
  Report report = report_steps(
      {shown_image(result.image, result.kernel), shown(result.zimage, result.made_zimage),
       shown(result.uimage, result.made_uimage), shown(result.fit, result.made_fit)},
      why);
  report.fields.emplace_back("kernel", facts_of(result.kernel));
  return report;
}

}  // namespace

Command build_command() {
  return {"build", "Make Image, zImage and uImage from a kernel, redoing only what changed",
          "piggy build vmlinux -o out --load 0x40008000", run_build};
}

}  // namespace piggy::cli
