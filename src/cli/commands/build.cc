// piggy build: the whole chain, redoing only what changed, as kbuild's if_changed does.
//
// Every step is worked out in memory, and then all files are replaced together, so that a mistake
// in the last step or a full disk leaves the folder as it was.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <list>

#include "base/destination.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/fit_step.h"
#include "cli/stamp.h"
#include "cli/uimage_step.h"
#include "cli/zimage_step.h"

namespace piggy::cli {
namespace {

namespace uimage = image::uimage;

constexpr const char* kFitPrefix = "--fit-";

struct Step {
  std::string name;
  std::vector<std::string> paths;
  Stamp stamp;
  std::vector<std::string> reasons;  // why it ran; empty if it was up to date
  std::vector<Output> outputs;
};

std::string path_in(const Arguments& arguments, const std::string& name) {
  return std::filesystem::path(arguments.text("--output")) / name;
}

std::string stamp_path(const Arguments& arguments, const Step& step) {
  return path_in(arguments, fmt::format(".{}.stamp", step.name));
}

std::optional<FileContent> read_if_there(const std::string& path) {
  std::error_code missing;
  if (!std::filesystem::is_regular_file(path, missing)) return std::nullopt;
  return read_file(path);
}

// Gives the step the outputs that are on disk if they will do, and otherwise those from `make`.
Step resolve(Step step, const Arguments& arguments,
             const std::function<std::vector<Output>()>& make) {
  const std::optional<FileContent> text = read_if_there(stamp_path(arguments, step));
  const std::optional<Stamp> before = text ? parse_stamp(text->bytes().text()) : std::nullopt;
  if (before) step.reasons = differences(*before, step.stamp);
  for (size_t index = 0; index < step.paths.size(); ++index) {
    const std::string& path = step.paths[index];
    const std::optional<FileContent> file = read_if_there(path);
    if (!file) {
      step.reasons.push_back(fmt::format("{} is missing", path));
    } else if (!before || index >= before->outputs.size()) {
      step.reasons.push_back(fmt::format("there is no record of how {} was made", path));
    } else if (before->outputs[index] != digest_of(file->bytes())) {
      step.reasons.push_back(fmt::format("{} was altered", path));
    } else {
      step.outputs.push_back({{path, file->bytes().size(), "up to date"}, file->bytes().copy()});
      step.stamp.outputs.push_back(before->outputs[index]);
    }
  }
  if (step.reasons.empty()) return step;

  step.outputs = make();
  step.stamp.outputs.clear();
  for (const Output& output : step.outputs) step.stamp.outputs.push_back(digest_of(output.bytes));
  return step;
}

Step image_step(const image::Kernel& kernel, const std::string& program,
                const Arguments& arguments) {
  const std::string path = path_in(arguments, "Image");
  return resolve({"Image", {path}, {program, digest_of(arguments.file("INPUT"))}}, arguments, [&] {
    const std::string summary =
        fmt::format("{}{}, text offset {:#x}",
                    kernel.release.empty() ? "" : fmt::format("Linux {}, ", kernel.release),
                    image::name_of(kernel.cpu), kernel.text_offset);
    return std::vector<Output>{{{path, kernel.image.size(), summary}, kernel.image}};
  });
}

// Its input is the Image and the facts from the ELF, so new debug information does not rerun it.
Step zimage_step(const image::Kernel& kernel, const Step& image, const Arguments& arguments,
                 Diagnostics& diagnostics) {
  // An older image's stub hands on more than those facts.
  const std::string inherited =
      kernel.heritage.stub || kernel.heritage.kernel_address ? image.stamp.input : "";
  Step step{
      "zImage",
      {path_in(arguments, "zImage")},
      {image.stamp.program,
       digest_of(ByteView(image.stamp.outputs[0] + to_string(Json(facts_of(kernel))) + inherited)),
       record_options(zimage_options(), arguments)}};
  for (const Option& option : zimage_options()) {
    if (option.takes == Takes::output_file && arguments.has(option.name)) {
      step.paths.push_back(arguments.text(option.name));
    }
  }
  return resolve(step, arguments, [&] {
    return make_zimage_outputs(kernel, step.paths[0], arguments, diagnostics);
  });
}

// A uImage or a FIT as the input says where the board wants its kernel.
Arguments with_old_load_address(Arguments arguments, const image::Kernel& kernel) {
  const std::optional<uint64_t> address = kernel.heritage.load_address;
  if (address && *address <= UINT32_MAX && !arguments.has("--load") && !arguments.has("--entry")) {
    arguments.add({.name = "--load", .takes = Takes::address}, fmt::format("{:#x}", *address));
  }
  return arguments;
}

// A step that puts the zImage in one of U-Boot's containers, which have a time stamp.
Step wrapping_step(const std::string& name, const Options& options, const Step& zimage,
                   const Arguments& arguments) {
  Step step{name,
            {path_in(arguments, name)},
            {zimage.stamp.program, zimage.stamp.outputs[0], record_options(options, arguments)}};
  if (const auto time = fixed_time()) {
    step.stamp.options["SOURCE_DATE_EPOCH"] = std::to_string(*time);
  }
  return step;
}

uimage::Payload payload_of(const image::Kernel& kernel, const Step& zimage) {
  const ByteView bytes = zimage.outputs[0].bytes;
  return {bytes, uimage::Compression::none, bytes.size(), kernel.cpu == image::Cpu::arm64,
          kernel.release};
}

Step uimage_step(const image::Kernel& kernel, const Step& zimage, const Arguments& arguments,
                 Diagnostics& diagnostics) {
  const Step step = wrapping_step("uImage", uimage_options(), zimage, arguments);
  return resolve(step, arguments, [&] {
    const uimage::Payload payload = payload_of(kernel, zimage);
    const uimage::Header header = complete_header(
        {.architecture = payload.is_arm64 ? uimage::Architecture::arm64 : uimage::Architecture::arm,
         .type = kernel_type(arguments, diagnostics)},
        payload, arguments, diagnostics);
    Bytes made = uimage::make(header, {payload.bytes});
    const Product product = describe(header, step.paths[0], made.size());
    return std::vector<Output>{{product, std::move(made)}};
  });
}

Step fit_step(const image::Kernel& kernel, const Step& zimage, const Arguments& arguments,
              Diagnostics& diagnostics) {
  Step step = wrapping_step("fitImage", joined({uimage_options(), fit_options(kFitPrefix)}), zimage,
                            arguments);
  // By default this comes from the key's path, which a stamp does not record.
  if (const std::string name = key_name(arguments, kFitPrefix); !name.empty()) {
    step.stamp.options.emplace("--fit-key-name", printable(name));
  }
  return resolve(step, arguments, [&] {
    return make_fit_outputs(payload_of(kernel, zimage), step.paths[0], arguments, kFitPrefix,
                            diagnostics);
  });
}

bool wants_fit(const Arguments& arguments) {
  const Options options = fit_options(kFitPrefix);
  return arguments.has("--fit") ||
         std::any_of(options.begin(), options.end(),
                     [&](const Option& option) { return arguments.has(option.name); });
}

// An Image that is built in its own folder is the same again, and is left alone.
bool is_unchanged_input(const Output& output, const Arguments& arguments) {
  return overwrites(output.product.path, arguments.text("INPUT")) &&
         ByteView(output.bytes) == arguments.file("INPUT");
}

void write(const std::vector<Step>& steps, const Arguments& arguments) {
  std::list<std::string> stamps;
  std::vector<FileToWrite> files;
  std::vector<std::string> paths;  // also of what is up to date, which no other step may overwrite
  for (const Step& step : steps) {
    const auto add = [&](const std::string& path, ByteView bytes) {
      paths.push_back(path);
      if (!step.reasons.empty()) files.push_back({path, {{0, bytes}}});
    };
    for (const Output& output : step.outputs) {
      if (!is_unchanged_input(output, arguments)) add(output.product.path, output.bytes);
    }
    add(stamp_path(arguments, step), ByteView(stamps.emplace_back(to_string(step.stamp))));
  }
  require_separate(paths, arguments.paths(Takes::input_file));
  write_files(files);
}

Report report_steps(const std::vector<Step>& steps, bool why) {
  size_t width = 0;
  for (const Step& step : steps) {
    for (const std::string& path : step.paths) width = std::max(width, path.size());
  }
  std::string text;
  Json::List outputs;
  for (const Step& step : steps) {
    for (const Output& output : step.outputs) {
      text += line_of(output.product, width);
      Json::Fields fields = fields_of(output.product);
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

Report run_build(const Arguments& arguments, Diagnostics& diagnostics) {
  const std::string folder = arguments.text("--output");
  if (folder == "-") throw UsageError("build writes several files", "name a folder with -o");
  const image::Kernel kernel = read_input_kernel(arguments, diagnostics);
  make_folder(folder);
  const FolderLock lock(folder);

  std::vector<Step> steps;
  steps.push_back(image_step(kernel, program_identity(), arguments));
  steps.push_back(zimage_step(kernel, steps.back(), arguments, diagnostics));
  const Arguments addressed = with_old_load_address(arguments, kernel);
  steps.push_back(uimage_step(kernel, steps[1], addressed, diagnostics));
  if (wants_fit(arguments)) steps.push_back(fit_step(kernel, steps[1], addressed, diagnostics));
  write(steps, arguments);

  Report report = report_steps(steps, arguments.has("--why"));
  report.fields.emplace_back("kernel", facts_of(kernel));
  return report;
}

}  // namespace

Command build_command() {
  Option folder = output_option("The folder for Image, zImage and uImage");
  folder.placeholder = "DIR";
  return {
      "build", "Make Image, zImage and uImage from a kernel, redoing only what changed",
      "piggy build vmlinux -o out --codec xz --load 0x40008000",
      joined({{input_operand("INPUT", "A vmlinux, an Image, or any image that holds one"), folder},
              zimage_options(),
              uimage_options(),
              {{.name = "--fit", .help = "Make fitImage too; the options below imply it"}},
              fit_options(kFitPrefix),
              {{.name = "--why", .help = "Say why each step ran"}}}),
      run_build};
}

}  // namespace piggy::cli
