#include "job/zimage/zimage.h"

#include <fmt/core.h>

#include "base/text.h"
#include "job/given.h"
#include "job/zimage/inherit.h"
#include "job/zimage/kconfig.h"

namespace piggy::job {
namespace {

image::ZImageOptions zimage_options(const image::Kernel& kernel, const ZImageRequest& request) {
  const ZImageSettings& settings = request.settings;
  image::ZImageOptions options = {.filter = settings.filter,
                                  .check = !settings.skips_check,
                                  .efi = settings.efi,
                                  .stub = stub_options(settings, kernel.cpu),
                                  .best = settings.best,
                                  .threads = request.workers.threads};
  if (settings.codec) options.codec = *settings.codec;
  return with_inherited(std::move(options), kernel, settings);
}

Error too_large(std::string_view what, size_t size, const ZImageSettings& settings,
                std::string help) {
  return Error(fmt::format("{} has {} bytes, {} more than --max-size allows", what,
                           with_commas(size), with_commas(size - settings.max_size.value_or(0))),
               std::move(help));
}

Error nothing_fits(const boot::Advice& advice, const ZImageSettings& settings) {
  const boot::Candidate& smallest = advice.smallest();
  return too_large(
      fmt::format("even with {}, the zImage", compress::name_of(smallest.codec)),
      smallest.zimage.bytes.size(), settings,
      settings.best ? "make the kernel smaller" : "try --best, or make the kernel smaller");
}

boot::Advice try_every_codec(const image::Kernel& kernel, const boot::Platform& platform,
                             const ZImageRequest& request,
                             const std::optional<boot::Shipped>& shipped = {}) {
  image::ZImageOptions options = zimage_options(kernel, request);
  options.progress = request.workers.progress(
      "every codec", boot::candidate_codecs().size() * kernel.image.size());
  return within(request.input.path(),
                [&] { return boot::advise(kernel, options, platform, shipped); });
}

// Leaves the winner's codec in `options`.
image::ZImage make_soonest(const image::Kernel& kernel, image::ZImageOptions& options,
                           const ZImageRequest& request, Diagnostics& diagnostics) {
  const boot::Platform platform = platform_of(request.settings, kernel.cpu);
  const boot::Advice advice = try_every_codec(kernel, platform, request);
  const boot::Candidate* winner = advice.winner();
  if (winner == nullptr) throw nothing_fits(advice, request.settings);
  for (const Diagnostic& each : winner->diagnostics.all()) diagnostics.add(each);
  diagnostics.note(
      fmt::format("{} boots soonest on {} at {} MHz: about {} to load and {} to unpack",
                  compress::name_of(winner->codec), platform.core.name, platform.mhz,
                  human_time(winner->load_seconds), to_string(winner->unpacking.time)));
  options.codec = winner->codec;
  return winner->zimage;
}

image::ZImage make_as_named(const image::Kernel& kernel, image::ZImageOptions options,
                            const ZImageRequest& request, Diagnostics& diagnostics) {
  PlatformSettings for_choice = request.settings.platform;
  if (request.settings.stub.report) for_choice.mhz.reset();
  if (const Given platform = given(for_choice); !platform.empty()) {
    throw UsageError(fmt::format("{} serves to choose a codec", platform.front().option),
                     "add --codec auto, or leave it out");
  }
  if (const auto filter = request.settings.filter;
      filter && options.codec == compress::Codec::armz) {
    diagnostics.note(fmt::format("armz codes branches itself, so {} changes nothing",
                                 *filter ? "--filter" : "--no-filter"),
                     "for a payload that a standard tool unpacks, use --codec zstd --no-filter");
  }
  options.progress =
      request.workers.progress(compress::name_of(options.codec), kernel.image.size());
  image::ZImage zimage = within(request.input.path(),
                                [&] { return image::make_zimage(kernel, options, diagnostics); });
  if (zimage.bytes.size() > request.settings.max_size.value_or(UINT64_MAX)) {
    throw too_large("the zImage", zimage.bytes.size(), request.settings,
                    "piggy advise shows the size with each codec");
  }
  return zimage;
}

}  // namespace

image::Kernel read_kernel(const ZImageRequest& request, Diagnostics& diagnostics) {
  const ByteView input = request.input.bytes();
  image::Kernel kernel = within(request.input.path(), [&] {
    return image::read_kernel(input, kernel_options(request.settings), diagnostics);
  });
  if (kernel.heritage.has_leftovers) {
    diagnostics.note(
        "the input also holds a ramdisk or device trees for its loader, which stay behind",
        "piggy repack keeps them, and piggy unpack writes them out");
  }
  return kernel;
}

MadeZImage make_zimage(const image::Kernel& kernel, ZImageRequest request,
                       Diagnostics& diagnostics) {
  request.settings = with_kconfig(request.settings, kernel, diagnostics);
  image::ZImageOptions options = zimage_options(kernel, request);
  explain_inheritance(kernel, request.settings, diagnostics);
  compare_with_config_beside(request.input, kernel, request.settings, options.stub, diagnostics);
  const image::ZImage zimage = request.settings.picks_codec
                                   ? make_soonest(kernel, options, request, diagnostics)
                                   : make_as_named(kernel, options, request, diagnostics);
  MadeZImage made = {.outputs = {{request.output, FileContent(zimage.bytes)}},
                     .codec = options.codec,
                     .filter = zimage.filter,
                     .checks_payload = options.check,
                     .has_efi_entry = zimage.has_efi_entry,
                     .image_size = kernel.image.size(),
                     .stub_size = zimage.stub_size,
                     .payload_size = zimage.payload_size};
  if (!request.stub_elf.empty()) {
    made.outputs.push_back({request.stub_elf, FileContent(image::stub_elf(zimage))});
  }
  return made;
}

ZImageResult write_zimage(const ZImageRequest& request, Diagnostics& diagnostics) {
  ZImageResult result = {read_kernel(request, diagnostics)};
  result.made = make_zimage(result.kernel, request, diagnostics);
  write_outputs(result.made.outputs);
  return result;
}

AdviceResult advise(ZImageRequest request, std::optional<compress::Codec> shipped,
                    Diagnostics& diagnostics) {
  AdviceResult result = {read_kernel(request, diagnostics)};
  request.settings = with_kconfig(request.settings, result.kernel, diagnostics);
  result.platform = platform_of(request.settings, result.kernel.cpu);
  result.advice = try_every_codec(
      result.kernel, result.platform, request,
      shipped ? boot::shipped_with(*shipped, result.kernel)
              : boot::shipped_in(request.input.bytes(), request.settings.configuration.value_or(""),
                                 diagnostics));
  const boot::Candidate* winner = result.advice.winner();
  if (winner == nullptr) {
    diagnostics.add(nothing_fits(result.advice, request.settings).diagnostic());
  } else if (!request.output.empty()) {
    for (const Diagnostic& each : winner->diagnostics.all()) diagnostics.add(each);
    compare_with_config_beside(request.input, result.kernel, request.settings,
                               zimage_options(result.kernel, request).stub, diagnostics);
    write_file(request.output, winner->zimage.bytes);
    result.is_written = true;
  }
  return result;
}

}  // namespace piggy::job
