#include "boot/shipped.h"

#include <fmt/core.h>

#include "boot/timing/time_model.h"
#include "image/nest/nest.h"

namespace piggy::boot {
namespace {

using image::Part;

// The innermost with such facts; null if there is none.
template <class Facts>
const Part* last_with(const std::vector<const Part*>& path) {
  const Part* found = nullptr;
  for (const Part* part : path) {
    if (part->as<Facts>() != nullptr) found = part;
  }
  return found;
}

}  // namespace

std::string_view name_of(Unpacker unpacker) {
  switch (unpacker) {
    case Unpacker::kernel: return "kernel";
    case Unpacker::piggy: return "piggy";
    case Unpacker::loader: return "loader";
    case Unpacker::none: break;
  }
  return "none";
}

std::optional<Shipped> shipped_in(ByteView input, std::string_view configuration,
                                  Diagnostics& diagnostics) {
  if (image::identify(input) == image::Kind::elf) return std::nullopt;
  const Part root = image::open_nest(input);
  std::vector<const Part*> path = image::path_to_kernel(root, configuration);
  // An Image without a banner counts as a kernel too, since the user says that it is one.
  if (path.empty()) path = {&root, &image::innermost(root)};
  if (path.back()->kind == image::Kind::elf) return std::nullopt;

  const Part* zimage = last_with<image::ZImageFacts>(path);
  if (zimage != nullptr) {
    if (const auto& table = zimage->as<image::ZImageFacts>()->descriptor) {
      return Shipped{Unpacker::piggy, table->codec, zimage->bytes.size() - table->initrd.size,
                     zimage->bytes.copy()};
    }
  }
  const Part* stream = last_with<image::StreamFacts>(path);
  if (stream == nullptr) {
    if (path.back() == &root && root.kind != image::Kind::arm64_image) return std::nullopt;
    return Shipped{.size = path.back()->bytes.size()};
  }
  const image::StreamFacts& facts = *stream->as<image::StreamFacts>();
  if (!facts.codec || !kernel_unpacks(*facts.codec) || !compress::is_built_in(*facts.codec)) {
    diagnostics.note(fmt::format(
        "the input is left out of the table: its time with {} is not known", facts.name()));
    return std::nullopt;
  }
  if (zimage != nullptr) return Shipped{Unpacker::kernel, *facts.codec, zimage->bytes.size()};
  return Shipped{Unpacker::loader, *facts.codec, stream->bytes.size()};
}

Shipped shipped_with(abi::Codec codec, const image::Kernel& kernel) {
  if (codec == abi::Codec::none) return {.size = kernel.image.size()};
  return {kernel.cpu == abi::Cpu::arm64 ? Unpacker::loader : Unpacker::kernel, codec};
}

}  // namespace piggy::boot
