#include "job/zimage/settings.h"

#include <fmt/core.h>

#include "image/fdt/device_tree.h"
#include "job/zimage/hook.h"

namespace piggy::job {
namespace {

// Empty if no file is named.
ByteView content_of(const InputFile& file, std::string_view option) {
  if (file && file.bytes().empty()) {
    throw Error(file.path() + ": the file is empty", fmt::format("leave out {}", option));
  }
  return file.bytes();
}

uint32_t core_frequency(unsigned mhz) {
  constexpr unsigned kMegahertz = 1'000'000;
  if (mhz == 0 || mhz > UINT32_MAX / kMegahertz) {
    throw UsageError(fmt::format("the stub cannot report the time of a core at {} MHz", mhz),
                     "give the clock in MHz, such as 800");
  }
  return mhz * kMegahertz;
}

}  // namespace

std::string_view codec_name(const ZImageSettings& settings) {
  if (settings.picks_codec) return "auto";
  return settings.codec ? compress::name_of(*settings.codec) : "";
}

image::KernelOptions kernel_options(const ZImageSettings& settings) {
  return {.cpu = settings.cpu,
          .text_offset = settings.text_offset,
          .bss_size = settings.bss_size,
          .configuration = settings.configuration.value_or("")};
}

image::StubOptions stub_options(const ZImageSettings& zimage, image::Cpu cpu) {
  const StubSettings& settings = zimage.stub;
  image::StubOptions options = {.appended_dtb = settings.appended_dtb,
                                .dtb = content_of(settings.dtb, "--dtb"),
                                .atags = settings.atags.value_or(image::Atags::replace),
                                .kernel_address = settings.kernel_address};
  if (settings.dtb) within(settings.dtb.path(), [&] { image::checked_tree(options.dtb); });
  options.initrd = content_of(settings.initrd, "--initrd");
  if (const ByteView hook = content_of(settings.hook, "--hook"); !hook.empty()) {
    const std::string& name = settings.hook.path();
    options.hook = within(name, [&] { return hook_code(hook, name, cpu); });
  }
  if (settings.report) options.report = settings.report->value;
  if (settings.timer) {
    options.timer = settings.timer->value;
  } else if (settings.report && zimage.platform.mhz) {
    options.timer.frequency = core_frequency(*zimage.platform.mhz);
  }
  options.hook_knows_failure = settings.hook_failures;
  return options;
}

boot::Platform platform_of(const ZImageSettings& settings, image::Cpu kernel) {
  const PlatformSettings& given = settings.platform;
  if (!given.storage_rate) {
    throw UsageError("the best codec depends on how fast the board reads its storage",
                     "add --storage with the rate that U-Boot's load prints, such as 12MB/s");
  }
  const boot::Core& core = given.core != nullptr ? *given.core : boot::usual_core(kernel);
  boot::Platform platform = {.storage_rate = given.storage_rate->value,
                             .core = core,
                             .mhz = clock_of(core, given.mhz),
                             .max_size = settings.max_size};
  if (given.measured) platform.measured = given.measured->value;
  return platform;
}

unsigned clock_of(const boot::Core& core, std::optional<unsigned> mhz) {
  if (mhz == 0U) throw UsageError("--mhz cannot be 0", "give the clock in MHz, such as 800");
  return mhz.value_or(core.usual_mhz);
}

}  // namespace piggy::job
