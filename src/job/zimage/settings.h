// What shapes a zImage, as the user gave it. What is unset is inherited from an old image, or has a
// default.
#pragma once

#include <optional>
#include <string>

#include "boot/advice.h"
#include "image/zimage/zimage.h"
#include "job/files.h"

namespace piggy::job {

// A value with the text that it was read from, which is what a stamp records.
template <class T>
struct Spelled {
  T value;
  std::string text;
};

// How the stub meets the board.
struct StubSettings {
  InputFile kconfig;
  InputFile dtb;
  bool appended_dtb = false;
  std::optional<image::Atags> atags;
  InputFile initrd;
  std::optional<uint32_t> kernel_address;
  std::optional<Spelled<image::SerialPort>> report;
  std::optional<Spelled<image::Timer>> timer;
  InputFile hook;
  bool hook_failures = false;
};

// How fast the board is.
struct PlatformSettings {
  std::optional<Spelled<double>> storage_rate;  // bytes a second
  const boot::Core* core = nullptr;
  std::optional<unsigned> mhz;
  std::optional<Spelled<boot::Measurement>> measured;
};

struct ZImageSettings {
  std::optional<compress::Codec> codec;
  bool picks_codec = false;  // in place of `codec`: the one that boots soonest on `platform`
  std::optional<bool> filter;
  bool skips_check = false;
  bool best = false;
  std::optional<bool> efi;
  std::optional<image::Cpu> cpu;
  std::optional<uint32_t> text_offset;
  std::optional<uint32_t> bss_size;
  std::optional<std::string> configuration;  // of a FIT
  StubSettings stub;
  PlatformSettings platform;
  std::optional<uint64_t> max_size;
};

// As --codec takes it; empty if the settings ask for none.
std::string_view codec_name(const ZImageSettings& settings);

image::KernelOptions kernel_options(const ZImageSettings& settings);

// Reads and checks the files. The result views them.
image::StubOptions stub_options(const ZImageSettings& zimage, image::Cpu cpu);

boot::Platform platform_of(const ZImageSettings& settings, image::Cpu kernel);
// `mhz`, or else a usual clock for the core.
unsigned clock_of(const boot::Core& core, std::optional<unsigned> mhz);

}  // namespace piggy::job
