#include "image/fit/make.h"

#include <fmt/core.h>

#include <bit>
#include <utility>

#include "base/limits.h"
#include "base/text.h"

namespace piggy::image::fit {
namespace {

// With fdt_high=0xffffffff, U-Boot hands the kernel a device tree where it lies in the FIT. The
// kernel hangs without a word on one that is not 8-byte aligned. On ARM it also drops an initrd
// whose last page holds the device tree.
uint64_t alignment_of(const Node& image, const Node* previous) {
  if (image.text("type") != "flat_dt") return 4;
  return previous != nullptr && previous->text("type") == "ramdisk" ? 4 * kKiB : 8;
}

// The data that follows the tree.
struct Outside {
  std::vector<std::pair<uint64_t, FileContent>> pieces;  // by their offset from the first place
  uint64_t size = 0;
  uint64_t alignment = 4;  // that the first place needs
};

// Gives the data that stays in the tree its alignment, and takes the rest out.
Outside place_images(Tree& tree, const Layout& layout) {
  Outside outside{.alignment = layout.alignment};
  const Node* last_inside = nullptr;
  const Node* last_outside = nullptr;
  for (Node& image : images_of(tree).children) {
    if (!layout.is_external || layout.kept_inside.contains(image.name)) {
      for (Property& property : image.properties) {
        if (property.name == "data") property.alignment = alignment_of(image, last_inside);
      }
      last_inside = &image;
      continue;
    }
    const uint64_t alignment = alignment_of(image, std::exchange(last_outside, &image));
    const uint64_t stated = align_up(layout.position + outside.size, alignment);
    const uint64_t offset = stated - layout.position;
    const size_t length = data_of(image).size();
    if (stated + length > UINT32_MAX) throw Error("the FIT would be over its limit of 4 GiB");
    outside.pieces.emplace_back(offset, image.remove("data"));
    image.set_number(layout.position != 0 ? "data-position" : "data-offset", stated);
    image.set_number("data-size", length);
    outside.alignment = std::max(outside.alignment, alignment);
    outside.size = align_up(offset + length, std::max<uint64_t>(layout.alignment, 4));
  }
  return outside;
}

}  // namespace

Bytes flatten_without_data(Tree& tree) {
  std::vector<FileContent> data;
  std::vector<Property*> properties;
  for (Node& image : images_of(tree).children) {
    for (Property& property : image.properties) {
      if (property.name != "data") continue;
      properties.push_back(&property);
      data.push_back(std::exchange(property.value, {}));
    }
  }
  Bytes blob = flatten(tree);
  for (size_t index = 0; index < data.size(); ++index) properties[index]->value = data[index];
  return blob;
}

Bytes lay_out(const Tree& source, const Layout& layout) {
  if (layout.is_external && (!std::has_single_bit(layout.alignment) || layout.alignment > kGiB)) {
    throw UsageError(
        fmt::format("the alignment {:#x} is not a power of two up to 1 GiB", layout.alignment));
  }
  Tree tree = source;
  const Outside outside = place_images(tree, layout);
  if (!layout.is_external) return flatten(tree);
  Bytes out = flatten(tree, layout.position != 0 ? layout.alignment : outside.alignment,
                      layout.least_tree_size);
  if (layout.position != 0 && layout.position < out.size()) {
    if (layout.position_yields) {
      Layout moved = layout;
      moved.position = out.size();
      return lay_out(source, moved);
    }
    throw Error(fmt::format("the data cannot start at {:#x}, inside the tree", layout.position),
                fmt::format("give a position of {:#x} or more", out.size()));
  }
  const uint64_t start = std::max<uint64_t>(layout.position, out.size());
  if (start > kMaxFileSize || start + outside.size > kMaxFileSize) {
    throw Error(fmt::format("the FIT would be over the limit of {}", human_size(kMaxFileSize)));
  }
  out.reserve(start + outside.size);
  for (const auto& [offset, data] : outside.pieces) {
    out.resize(start + offset);
    append(out, data.bytes());
  }
  if (layout.pads_end) out.resize(start + outside.size);
  return out;
}

}  // namespace piggy::image::fit
