#include "job/nest/open.h"

#include <fmt/core.h>

#include <algorithm>

#include "image/nest/leads.h"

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
    lines.push_back(
        fmt::format("{:04x}  {:{}} {}", file.origin() + at, digits, 3 * kPerLine, letters));
  }
  return lines;
}

// A loader has the zImage's magic number among its constants, so the rest of a header must be
// there.
std::string where_to_look(ByteView file) {
  if (const std::optional<image::PrefixFacts> prefix = image::prefix_of_zimage(file)) {
    const ByteView rest = file.from(prefix->size);
    const std::vector<size_t> leads =
        image::find_leads(rest.slice(0, std::min<size_t>(rest.size(), kKiB)), 1);
    if (!leads.empty() && leads.front() == 0) {
      return fmt::format("a zImage starts at offset {0:#x}; open it with --offset {0:#x}",
                         rest.origin());
    }
  }
  return "piggy info --scan finds images that lie further in, and --offset opens one";
}

}  // namespace

image::Part open_image(const InputFile& input, Origin origin) {
  ByteView file = input.bytes();
  const uint64_t offset = file.origin();
  if (origin == Origin::image) file = {file.data(), file.size()};
  return within(input.path(), [&] {
    image::Part root = image::open_nest(file);
    if (root.kind == image::Kind::empty) throw Error("the file is empty");
    if (root.kind != image::Kind::unknown) return root;
    throw Error(offset == 0
                    ? "this is no image that piggy knows; it starts with"
                    : fmt::format("offset {:#x} has no image that piggy knows, but", offset),
                where_to_look(input.bytes()), first_bytes(input.bytes()));
  });
}

image::Part open_sound_image(const InputFile& input) {
  image::Part root = open_image(input);
  within(input.path(), [&] { image::require_sound(root); });
  return root;
}

}  // namespace piggy::job
