// A kernel that comes out of another image, and one that takes such a kernel's place.
#include <fmt/core.h>

#include "base/limits.h"
#include "base/text.h"
#include "elf/reader.h"
#include "image/kernel/kernel.h"
#include "image/nest/nest.h"

namespace piggy::image {
namespace {

void check_label(const Part& part) {
  std::string architecture;
  if (const auto* header = part.as<uimage::Header>()) {
    architecture = uimage::name_of(header->architecture).word;
  }
  if (const auto* image = part.as<fit::Image>()) architecture = image->architecture;
  if (architecture.empty() || architecture == "arm" || architecture == "arm64") return;
  throw Error(fmt::format("this kernel is for {}, not for ARM or arm64", architecture),
              "piggy info and piggy unpack still serve this file");
}

bool is_arm64(const FoundKernel& kernel) { return identify(kernel.image) == Kind::arm64_image; }

FoundKernel find_at_end_of(const std::vector<const Part*>& path, const KernelOptions& options,
                           Diagnostics& diagnostics) {
  const Part& last = *path.back();
  Heritage heritage = heritage_of(path, options.configuration);
  check_architecture(path);
  // What a zImage holds is a kernel, with a banner or without.
  FoundKernel found = heritage.stub ? FoundKernel{last.bytes.copy()}
                                    : read_bare_kernel(last.bytes, options, diagnostics);
  found.heritage = std::move(heritage);
  return found;
}

}  // namespace

void check_architecture(const std::vector<const Part*>& path) {
  // A label counts only where the content does not speak for itself.
  if (path.back()->kind != Kind::unknown) return;
  for (const Part* part : path) check_label(*part);
}

FoundKernel find_kernel(ByteView input, const KernelOptions& options, Diagnostics& diagnostics) {
  if (elf::is_elf(input)) return read_bare_kernel(input, options, diagnostics);
  if (input.size() > kMaxUnpackedSize) {
    throw OverLimit(
        fmt::format("the file has {}, and the limit for a kernel is {}", human_size(input.size()),
                    human_size(kMaxUnpackedSize)),
        "if it is a disk image, piggy info --scan finds the kernel, and --offset opens it");
  }
  const Part root = open_nest(input);
  require_sound(root);
  const std::vector<const Part*> path = path_to_kernel(root, options.configuration);
  if (path.size() > 1) return find_at_end_of(path, options, diagnostics);

  const Part& content = innermost(root);
  if (content.kind == Kind::uimage || content.kind == Kind::fit || content.kind == Kind::android) {
    throw Error(
        fmt::format("this {} holds no kernel", content.kind == Kind::fit      ? "FIT"
                                               : content.kind == Kind::uimage ? "uImage"
                                                                              : "Android image"),
        "piggy info shows what it holds");
  }
  FoundKernel found = read_bare_kernel(content.bytes, options, diagnostics);
  found.heritage.was_signed = content.is_signed;
  return found;
}

FoundKernel in_place_of(const FoundKernel& old, FoundKernel fresh) {
  if (is_arm64(old) != is_arm64(fresh)) {
    throw Error(fmt::format("the new kernel is for {}, but the old one is for {}",
                            is_arm64(fresh) ? "arm64" : "32-bit ARM",
                            is_arm64(old) ? "arm64" : "32-bit ARM"),
                "make a new image, with piggy build");
  }
  if (!fresh.bss_size) fresh.bss_size = fresh.heritage.bss_size;
  if (!fresh.text_offset) fresh.text_offset = fresh.heritage.text_offset;
  fresh.heritage = old.heritage;
  if (fresh.image == old.image) return fresh;

  // The old values are for the old kernel. The new one's own come first, where it has them.
  Heritage& heritage = fresh.heritage;
  heritage.bss_size.reset();
  if (!fresh.text_offset && !is_arm64(fresh)) fresh.text_offset = text_offset_in_code(fresh.image);
  if (fresh.text_offset && heritage.text_offset && heritage.kernel_address) {
    *heritage.kernel_address += *fresh.text_offset - *heritage.text_offset;
  }
  return fresh;
}

}  // namespace piggy::image
