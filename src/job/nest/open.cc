#include "job/nest/open.h"

#include <fmt/core.h>

#include <algorithm>

namespace piggy::job {
namespace {

std::vector<std::string> first_bytes(ByteView file) {
  constexpr size_t kPerLine = 16;
  constexpr size_t kLines = 4;
  std::vector<std::string> lines;
  for (size_t at = 0; at < std::min(file.size(), kLines * kPerLine); at += kPerLine) {
    std::string digits;
    std::string letters;
    for (const uint8_t byte : file.slice(at, std::min(kPerLine, file.size() - at))) {
      digits += fmt::format("{:02x} ", byte);
      letters += byte >= ' ' && byte <= '~' ? static_cast<char>(byte) : '.';
    }
    lines.push_back(fmt::format("{:04x}  {:{}} {}", at, digits, 3 * kPerLine, letters));
  }
  return lines;
}

}  // namespace

image::Part open_image(const InputFile& input) {
  const ByteView file = input.bytes();
  return within(input.path(), [&] {
    image::Part root = image::open_nest(file);
    if (root.kind == image::Kind::empty) throw Error("the file is empty");
    if (root.kind != image::Kind::unknown) return root;
    const std::optional<image::PrefixFacts> prefix = image::prefix_of_zimage(file);
    throw Error(
        "this is no image that piggy knows; it starts with",
        prefix
            ? fmt::format("a zImage starts at offset {:#x}; cut it out with tail -c +{}",
                          prefix->size, prefix->size + 1)
            : "piggy opens kernels, uImages, FITs, device trees, ELF and compressed files; if one "
              "lies further in, cut it out with dd",
        first_bytes(file));
  });
}

image::Part open_sound_image(const InputFile& input) {
  image::Part root = open_image(input);
  within(input.path(), [&] { image::require_sound(root); });
  return root;
}

}  // namespace piggy::job
