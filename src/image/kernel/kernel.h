// A kernel, and what a stub must know about it. The Image alone does not say where it runs or how
// much memory follows it; the ELF does.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "abi/cpu.h"
#include "abi/payload.h"
#include "base/bytes.h"
#include "base/error.h"
#include "image/kernel/heritage.h"

namespace piggy::image {

using abi::Cpu;

struct Kernel {
  Bytes image;
  Cpu cpu = Cpu::armv7;                 // the oldest core that it runs on
  abi::Filter code = abi::Filter::arm;  // its instruction set, as the filter that suits it
  uint32_t text_offset = 0;             // its address, less the start of RAM
  uint32_t bss_size = 0;                // from the end of the Image to _end
  std::string release;                  // "6.1.0-9-armmp"; empty if the Image has no banner
  bool supports_efi = false;
  bool had_efi_entry = false;  // it supports that, and no older stub around it left it out
  Heritage heritage;
};

// What the user said. It overrides what the input says.
struct KernelOptions {
  std::optional<Cpu> cpu;
  std::optional<uint32_t> text_offset;
  std::optional<uint32_t> bss_size;
  std::string configuration;  // of a FIT; empty for its default
};

// What the input says of itself. The user's options are laid over it.
struct FoundKernel {
  Bytes image;
  std::optional<unsigned> architecture;  // 4 to 7, as far as the ELF's attributes tell
  std::optional<uint32_t> text_offset;
  std::optional<uint32_t> bss_size;
  Heritage heritage;  // for what the above leave open
};

// Reads a vmlinux, a raw Image, or any image that holds one. Refuses a kernel that no stub can
// start, and asks for the option that gives a fact which the input lacks.
Kernel read_kernel(ByteView input, const KernelOptions& options, Diagnostics& diagnostics);

// The two halves of that.
FoundKernel find_kernel(ByteView input, const KernelOptions& options, Diagnostics& diagnostics);
Kernel settle_kernel(FoundKernel found, const KernelOptions& options, Diagnostics& diagnostics);

// The first half, for a vmlinux or a raw Image.
FoundKernel read_bare_kernel(ByteView input, const KernelOptions& options,
                             Diagnostics& diagnostics);

// `fresh`, for the board that `old` was on.
FoundKernel in_place_of(const FoundKernel& old, FoundKernel fresh);

// Throws if a container on the path says that its kernel is for another machine.
void check_architecture(const std::vector<const Part*>& path);

struct Arm64Header {
  Le32 code[2];
  Le64 text_offset, image_size, flags, reserved[3];
  Le32 magic, pe_offset;
};

// What the entry code of a 32-bit Image shows.
bool starts_as_linux(ByteView image);
bool is_big_endian(ByteView image);
std::optional<uint32_t> text_offset_in_code(ByteView image);

// 4 to 7, for the oldest core that a 32-bit Image supports; unset if it does not show.
std::optional<unsigned> oldest_architecture(ByteView image);

// The release in a kernel's "Linux version" banner; empty if there is none.
std::string kernel_release(ByteView image);

std::string_view name_of(Cpu cpu);

}  // namespace piggy::image
