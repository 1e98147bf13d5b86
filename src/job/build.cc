// Every step is worked out in memory, and then all files are replaced together, so that a mistake
// in the last step or a full disk leaves the folder as it was.
#include "job/build.h"

#include <fmt/core.h>

#include <filesystem>
#include <list>

#include "base/destination.h"
#include "base/text.h"
#include "job/stamp.h"

namespace piggy::job {
namespace {

struct Step : BuildStep {
  std::vector<std::string> paths;
  Stamp stamp;
};

std::string path_in(const BuildRequest& request, const std::string& name) {
  return std::filesystem::path(request.folder) / name;
}

Step step_named(const std::string& name, Stamp stamp, const BuildRequest& request) {
  return {{name}, {path_in(request, name)}, std::move(stamp)};
}

std::string stamp_path(const BuildRequest& request, const Step& step) {
  return path_in(request, fmt::format(".{}.stamp", step.name));
}

std::optional<FileContent> read_if_there(const std::string& path) {
  std::error_code missing;
  if (!std::filesystem::is_regular_file(path, missing)) return std::nullopt;
  return read_file(path);
}

// Gives the step the outputs that are on disk if they will do, and otherwise the reasons to run.
bool is_up_to_date(Step& step, const BuildRequest& request) {
  const std::optional<FileContent> text = read_if_there(stamp_path(request, step));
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
      step.outputs.push_back({path, *file});
      step.stamp.outputs.push_back(before->outputs[index]);
    }
  }
  return step.reasons.empty();
}

void set_outputs(Step& step, std::vector<Output> outputs) {
  step.outputs = std::move(outputs);
  step.stamp.outputs.clear();
  for (const Output& output : step.outputs) step.stamp.outputs.push_back(digest_of(output.bytes()));
}

// With --offset the input is the image there, so the rest of a dump may change without a rerun.
Step image_step(const image::Kernel& kernel, const BuildRequest& request) {
  Step step = step_named("Image", {program_identity(), digest_of(request.input.bytes())}, request);
  if (!is_up_to_date(step, request))
    set_outputs(step, {{step.paths[0], FileContent(kernel.image)}});
  return step;
}

// Stamps hold a digest of this text, so its form is fixed.
std::string facts_for_stamp(const image::Kernel& kernel) {
  constexpr const char* kForm = R"({{
  "release": {},
  "cpu": "{}",
  "instruction_set": "{}",
  "size": {},
  "text_offset": "{:#x}",
  "bss_size": {},
  "efi_entry": {}
}}
)";
  return fmt::format(kForm, in_quotes(kernel.release), image::name_of(kernel.cpu),
                     compress::name_of(kernel.code), kernel.image.size(), kernel.text_offset,
                     kernel.bss_size, kernel.had_efi_entry);
}

// Its input is the Image and the facts from the ELF, so new debug information does not rerun it.
Step zimage_step(const image::Kernel& kernel, const Step& image, const BuildRequest& request) {
  // An older image's stub hands on more than those facts.
  const std::string inherited =
      kernel.heritage.stub || kernel.heritage.kernel_address ? image.stamp.input : "";
  const std::string input = image.stamp.outputs[0] + facts_for_stamp(kernel) + inherited;
  Step step = step_named(
      "zImage",
      {image.stamp.program, digest_of(ByteView(input)), record_options(given(request.zimage))},
      request);
  if (!request.stub_elf.empty()) step.paths.push_back(request.stub_elf);
  return step;
}

// A uImage or a FIT as the input says where the board wants its kernel.
HeaderSettings with_old_load_address(HeaderSettings header, const image::Kernel& kernel) {
  const std::optional<uint64_t> address = kernel.heritage.load_address;
  if (address && *address <= UINT32_MAX && !header.load && !header.entry) header.load = address;
  return header;
}

// A step that puts the zImage in one of U-Boot's containers, which have a time stamp.
Step wrapping_step(const std::string& name, const Step& zimage, const HeaderSettings& header,
                   const BuildRequest& request) {
  Step step = step_named(
      name, {zimage.stamp.program, zimage.stamp.outputs[0], record_options(given(header))},
      request);
  if (const auto time = fixed_time()) {
    step.stamp.options["SOURCE_DATE_EPOCH"] = std::to_string(*time);
  }
  return step;
}

Step fit_step(const Step& zimage, const HeaderSettings& header, const BuildRequest& request) {
  Step step = wrapping_step("fitImage", zimage, header, request);
  step.stamp.options.merge(record_options(given(request.fit)));
  // By default this comes from the key's path, which a stamp does not record.
  if (const std::string name = key_name(request.fit); !name.empty()) {
    step.stamp.options.emplace("--fit-key-name", printable(name));
  }
  return step;
}

image::uimage::Payload as_payload(const image::Kernel& kernel, const Step& zimage) {
  const ByteView bytes = zimage.outputs[0].bytes();
  return {bytes, image::uimage::Compression::none, bytes.size(), kernel.cpu == image::Cpu::arm64,
          kernel.release};
}

std::vector<std::string> input_paths(const BuildRequest& request) {
  std::vector<std::string> paths;
  for (const Given& settings : {given(request.zimage), given(request.fit)}) {
    for (const Setting& setting : settings) {
      for (const InputFile& file : setting.files) paths.push_back(file.path());
    }
  }
  paths.push_back(request.input.path());
  return paths;
}

// An Image that is built in its own folder is the same again, and is left alone.
bool is_unchanged_input(const Output& output, const BuildRequest& request) {
  return overwrites(output.path, request.input.path()) &&
         output.bytes() == request.input.whole_file();
}

void write_steps(const std::vector<Step>& steps, const BuildRequest& request) {
  std::list<std::string> stamps;
  std::vector<FileToWrite> files;
  std::vector<std::string> paths;  // also of what is up to date, which no other step may overwrite
  for (const Step& step : steps) {
    const auto add = [&](const std::string& path, ByteView bytes) {
      paths.push_back(path);
      if (!step.reasons.empty()) files.push_back({path, {{0, bytes}}});
    };
    for (const Output& output : step.outputs) {
      if (!is_unchanged_input(output, request)) add(output.path, output.bytes());
    }
    add(stamp_path(request, step), ByteView(stamps.emplace_back(to_string(step.stamp))));
  }
  require_separate(paths, input_paths(request));
  write_files(files);
}

}  // namespace

BuildResult build(const BuildRequest& request, Diagnostics& diagnostics) {
  if (request.folder == "-")
    throw UsageError("build writes several files", "name a folder with -o");
  const ZImageRequest packing = {request.input, path_in(request, "zImage"), request.stub_elf,
                                 request.zimage, request.workers};
  BuildResult result = {read_kernel(packing, diagnostics)};
  const image::Kernel& kernel = result.kernel;
  make_folder(request.folder);
  const FolderLock lock(request.folder, request.before_waiting);

  const Step image = image_step(kernel, request);
  Step zimage = zimage_step(kernel, image, request);
  if (!is_up_to_date(zimage, request)) {
    result.made_zimage = make_zimage(kernel, packing, diagnostics);
    set_outputs(zimage, result.made_zimage->outputs);
  }

  const image::uimage::Payload payload = as_payload(kernel, zimage);
  const HeaderSettings header = with_old_load_address(request.header, kernel);
  Step uimage = wrapping_step("uImage", zimage, header, request);
  if (!is_up_to_date(uimage, request)) {
    result.made_uimage = wrap_in_uimage(payload, header, uimage.paths[0], diagnostics);
    set_outputs(uimage, {result.made_uimage->output});
  }

  std::vector<Step> steps = {image, zimage, uimage};
  if (request.wants_fit || !given(request.fit).empty()) {
    Step& fit = steps.emplace_back(fit_step(zimage, header, request));
    if (!is_up_to_date(fit, request)) {
      const FitRequest wrapping = {.output = fit.paths[0],
                                   .header = header,
                                   .settings = request.fit,
                                   .workers = request.workers};
      result.made_fit = wrap_in_fit(payload, wrapping, "--fit-", diagnostics);
      set_outputs(fit, result.made_fit->outputs);
    }
    result.fit = fit;
  }
  write_steps(steps, request);
  result.image = image;
  result.zimage = zimage;
  result.uimage = uimage;
  return result;
}

}  // namespace piggy::job
