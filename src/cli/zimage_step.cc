#include "cli/zimage_step.h"

#include <fmt/core.h>

#include "base/limits.h"
#include "base/text.h"
#include "cli/inherit.h"
#include "cli/part_facts.h"
#include "cli/platform_options.h"
#include "cli/stub_options.h"
#include "cli/terminal.h"
#include "image/zimage/zimage.h"

namespace piggy::cli {
namespace {

using image::Cpu;

image::ZImageOptions read_zimage_options(const image::Kernel& kernel, const Arguments& arguments) {
  image::ZImageOptions options;
  options.codec = compress::codec_named(arguments.text("--codec")).value_or(options.codec);
  if (arguments.has("--filter")) options.filter = true;
  if (arguments.has("--no-filter")) options.filter = false;
  options.check = !arguments.has("--no-check");
  options.stub = read_stub_options(arguments, kernel.cpu);
  options.best = arguments.has("--best");
  options.threads = arguments.number("--threads").value_or(0);
  return with_inherited(std::move(options), kernel, arguments);
}

Error too_large(std::string_view what, size_t size, const Arguments& arguments, std::string help) {
  return Error(
      fmt::format("{} has {} bytes, {} more than --max-size allows", what, with_commas(size),
                  with_commas(size - arguments.number("--max-size").value_or(0))),
      std::move(help));
}

// Leaves the winner's codec in `options`.
image::ZImage make_soonest(const image::Kernel& kernel, image::ZImageOptions& options,
                           const Arguments& arguments, Diagnostics& diagnostics) {
  const boot::Platform platform = read_platform(arguments, kernel.cpu);
  const boot::Advice advice = try_every_codec(kernel, platform, arguments);
  const boot::Candidate* winner = advice.winner();
  if (winner == nullptr) throw nothing_fits(advice, arguments);
  for (const Diagnostic& each : winner->diagnostics.all()) diagnostics.add(each);
  diagnostics.note(
      fmt::format("{} boots soonest on {} at {} MHz: about {} to load and {} to unpack",
                  compress::name_of(winner->codec), platform.core.name, platform.mhz,
                  human_time(winner->load_seconds), human_time(winner->unpack_seconds)));
  options.codec = winner->codec;
  return winner->zimage;
}

image::ZImage make_as_named(const image::Kernel& kernel, image::ZImageOptions options,
                            const Arguments& arguments, Diagnostics& diagnostics) {
  for (const Option& option : platform_options()) {
    if (option.name == "--max-size" || !arguments.has(option.name)) continue;
    throw UsageError(fmt::format("{} serves to choose a codec", option.name),
                     "add --codec auto, or leave it out");
  }
  Progress progress(arguments.text("--codec"), kernel.image.size());
  options.progress = progress.counter();
  image::ZImage zimage = within(arguments.text("INPUT"),
                                [&] { return image::make_zimage(kernel, options, diagnostics); });
  if (zimage.bytes.size() > arguments.number("--max-size").value_or(UINT64_MAX)) {
    throw too_large("the zImage", zimage.bytes.size(), arguments,
                    "piggy advise shows the size with each codec");
  }
  return zimage;
}

Product describe(const image::ZImage& zimage, const image::ZImageOptions& options,
                 const image::Kernel& kernel, const std::string& path) {
  std::string packing(compress::name_of(options.codec));
  if (zimage.filter != compress::Filter::none) {
    packing += fmt::format(" with the {} filter", compress::name_of(zimage.filter));
  }
  return {path,
          zimage.bytes.size(),
          fmt::format("{}, {} of the Image", packing,
                      percentage(zimage.bytes.size(), kernel.image.size())),
          {{"codec", compress::name_of(options.codec)},
           {"filter", compress::name_of(zimage.filter)},
           {"check", options.check},
           {"stub_size", zimage.stub_size},
           {"payload_size", zimage.payload_size}}};
}

}  // namespace

Options zimage_options() {
  Option codec = codec_option();
  codec.fallback = compress::name_of(image::ZImageOptions{}.codec);
  codec.choices.emplace_back("auto");
  codec.help = "gzip, lzo, lzma, xz, lz4, zstd, none, or auto: the soonest to boot from --storage";
  const Options own = {
      codec,
      {.name = "--filter", .help = "Add the branch filter, which xz and zstd have by default"},
      {.name = "--no-filter", .help = "Leave out the branch filter", .excludes = "--filter"},
      {.name = "--no-check", .help = "Do not verify the payload's checksum at boot"},
      best_option(),
      {.name = "--cpu",
       .takes = Takes::choice,
       .help = "The oldest core: armv5, armv6, armv7 or arm64 (default: the kernel's)",
       .choices = {"armv5", "armv6", "armv7", "arm64"}},
      {.name = "--text-offset",
       .takes = Takes::address,
       .help = "How far into RAM the kernel runs; a raw 32-bit Image needs it",
       .placeholder = "OFFSET",
       .maximum = UINT32_MAX},
      {.name = "--bss-size",
       .takes = Takes::size,
       .help = "The memory that the kernel takes after the Image",
       .maximum = kMaxUnpackedSize},
      configuration_option(),
      {.name = "--stub-elf",
       .takes = Takes::output_file,
       .help = "Also write the stub as an ELF with symbols, for a debugger"},
  };
  return joined({own, stub_options(), platform_options()});
}

image::KernelOptions read_kernel_options(const Arguments& arguments) {
  image::KernelOptions options{.text_offset = arguments.number("--text-offset"),
                               .bss_size = arguments.number("--bss-size"),
                               .configuration = arguments.text("--config")};
  for (const Cpu cpu : {Cpu::armv5, Cpu::armv6, Cpu::armv7, Cpu::arm64}) {
    if (image::name_of(cpu) == arguments.text("--cpu")) options.cpu = cpu;
  }
  return options;
}

image::Kernel read_input_kernel(const Arguments& arguments, Diagnostics& diagnostics) {
  const ByteView input = arguments.file("INPUT");
  image::Kernel kernel = within(arguments.text("INPUT"), [&] {
    return image::read_kernel(input, read_kernel_options(arguments), diagnostics);
  });
  if (kernel.heritage.has_leftovers) {
    diagnostics.note(
        "the input also holds a ramdisk or device trees for its loader, which stay behind",
        "piggy repack keeps them, and piggy unpack writes them out");
  }
  return kernel;
}

Json::Fields facts_of(const image::Kernel& kernel) {
  return {{"release", kernel.release},
          {"cpu", image::name_of(kernel.cpu)},
          {"instruction_set", compress::name_of(kernel.code)},
          {"size", kernel.image.size()},
          {"text_offset", fmt::format("{:#x}", kernel.text_offset)},
          {"bss_size", kernel.bss_size},
          {"efi_entry", kernel.had_efi_entry}};
}

boot::Advice try_every_codec(const image::Kernel& kernel, const boot::Platform& platform,
                             const Arguments& arguments) {
  image::ZImageOptions options = read_zimage_options(kernel, arguments);
  Progress progress("every codec", boot::candidate_codecs().size() * kernel.image.size());
  options.progress = progress.counter();
  return within(arguments.text("INPUT"), [&] { return boot::advise(kernel, options, platform); });
}

Error nothing_fits(const boot::Advice& advice, const Arguments& arguments) {
  const boot::Candidate& smallest = advice.smallest();
  return too_large(fmt::format("even with {}, the zImage", compress::name_of(smallest.codec)),
                   smallest.zimage.bytes.size(), arguments,
                   arguments.has("--best") ? "make the kernel smaller"
                                           : "try --best, or make the kernel smaller");
}

std::vector<Output> make_zimage_outputs(const image::Kernel& kernel, const std::string& path,
                                        const Arguments& arguments, Diagnostics& diagnostics) {
  image::ZImageOptions options = read_zimage_options(kernel, arguments);
  explain_inheritance(kernel, arguments, diagnostics);
  const image::ZImage zimage = arguments.text("--codec") == "auto"
                                   ? make_soonest(kernel, options, arguments, diagnostics)
                                   : make_as_named(kernel, options, arguments, diagnostics);

  std::vector<Output> outputs = {{describe(zimage, options, kernel, path), zimage.bytes}};
  if (arguments.has("--stub-elf")) {
    Bytes elf = image::stub_elf(zimage);
    const Product product{arguments.text("--stub-elf"), elf.size(), "the stub, with symbols"};
    outputs.push_back({product, std::move(elf)});
  }
  return outputs;
}

}  // namespace piggy::cli
