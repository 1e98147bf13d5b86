// The self-decompressing kernel: piggy's stub, followed by the payload.
#pragma once

#include "abi/zimage.h"
#include "base/bytes.h"
#include "base/error.h"
#include "compress/compress.h"
#include "image/kernel/kernel.h"
#include "image/zimage/reporting.h"

namespace piggy::image {

// What ATAGs do to an appended tree. Unless they are ignored, their memory, initrd and serial
// number go into it, and their command line replaces or extends its own.
enum class Atags { replace, extend, ignore };

Atags atags_of(const abi::Descriptor& descriptor);
// As --atags-cmdline takes it.
std::string_view name_of(Atags atags);

// How the stub meets the board. The views must outlive the call of make_zimage.
struct StubOptions {
  bool appended_dtb = false;  // look for a device tree at the end of the file
  ByteView dtb;               // one to put there; it implies the above
  Atags atags = Atags::replace;
  ByteView initrd;
  std::optional<uint32_t> kernel_address;
  SerialPort report;
  Timer timer;
  Bytes hook;  // position-independent code, entered at its first byte
  bool hook_knows_failure = false;
};

struct ZImageOptions {
  compress::Codec codec = compress::Codec::armz;
  std::optional<bool> filter;  // unset: on for xz and zstd; armz never has one
  bool check = true;           // verify the payload before entering the kernel
  std::optional<bool> efi;     // unset: if the kernel had an EFI entry
  StubOptions stub;
  bool best = false;
  unsigned threads = 0;
  std::function<void(size_t)> progress = [](size_t) {};  // more bytes of the Image are packed
};

struct ZImage {
  Bytes bytes;
  size_t stub_size = 0;
  size_t payload_size = 0;
  compress::Filter filter = compress::Filter::none;
  bool has_efi_entry = false;
};

ZImage make_zimage(const Kernel& kernel, const ZImageOptions& options, Diagnostics& diagnostics);

// The ELF, with symbols, that the zImage's stub was made from. It is linked at address 0.
Bytes stub_elf(const ZImage& zimage);

}  // namespace piggy::image
