#include "cli/zimage_step.h"

#include <fmt/core.h>

#include "base/limits.h"
#include "cli/stub_options.h"
#include "cli/terminal.h"
#include "image/zimage.h"

namespace piggy::cli {
namespace {

using image::Cpu;

image::KernelOptions read_kernel_options(const Arguments& arguments) {
  image::KernelOptions options{.text_offset = arguments.number("--text-offset"),
                               .bss_size = arguments.number("--bss-size")};
  for (const Cpu cpu : {Cpu::armv5, Cpu::armv6, Cpu::armv7, Cpu::arm64}) {
    if (image::name_of(cpu) == arguments.text("--cpu")) options.cpu = cpu;
  }
  return options;
}

image::ZImageOptions read_zimage_options(const Arguments& arguments) {
  image::ZImageOptions options;
  options.codec = compress::codec_named(arguments.text("--codec")).value_or(options.codec);
  if (arguments.has("--filter")) options.filter = true;
  if (arguments.has("--no-filter")) options.filter = false;
  options.check = !arguments.has("--no-check");
  options.stub = read_stub_options(arguments);
  options.best = arguments.has("--best");
  options.threads = arguments.number("--threads").value_or(0);
  return options;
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
      {.name = "--stub-elf",
       .takes = Takes::output_file,
       .help = "Also write the stub as an ELF with symbols, for a debugger"},
  };
  return joined({own, stub_options()});
}

image::Kernel read_input_kernel(const Arguments& arguments, Diagnostics& diagnostics) {
  const ByteView input = arguments.file("INPUT");
  return within(arguments.text("INPUT"), [&] {
    return image::read_kernel(input, read_kernel_options(arguments), diagnostics);
  });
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

std::vector<Output> make_zimage_outputs(const image::Kernel& kernel, const std::string& path,
                                        const Arguments& arguments, Diagnostics& diagnostics) {
  image::ZImageOptions options = read_zimage_options(arguments);
  Progress progress(arguments.text("--codec"), kernel.image.size());
  options.progress = progress.counter();
  const image::ZImage zimage = within(
      arguments.text("INPUT"), [&] { return image::make_zimage(kernel, options, diagnostics); });

  std::vector<Output> outputs = {{describe(zimage, options, kernel, path), zimage.bytes}};
  if (arguments.has("--stub-elf")) {
    Bytes elf = image::stub_elf(zimage);
    const Product product{arguments.text("--stub-elf"), elf.size(), "the stub, with symbols"};
    outputs.push_back({product, std::move(elf)});
  }
  return outputs;
}

}  // namespace piggy::cli
