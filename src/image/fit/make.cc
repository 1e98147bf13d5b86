#include "image/fit/make.h"

#include <fmt/core.h>

#include <bit>
#include <utility>

#include "base/limits.h"
#include "base/parallel.h"
#include "base/text.h"
#include "image/fit/fit.h"

namespace piggy::image::fit {
namespace {

// As in U-Boot, a position counts before an offset, and both before `data`.
void take_in_data(Node& image, ByteView input, size_t tree_size) {
  std::optional<uint64_t> start = image.number("data-position");
  if (const auto offset = image.number("data-offset"); offset && !start) {
    start = align_up(tree_size, 4) + *offset;
  }
  if (start) {
    const std::optional<uint64_t> size = image.number("data-size");
    if (!size) throw Error("it says where its data is, but has no data-size");
    image.set("data", {{}, input.slice(*start, *size, "its data")});
  }
  if (!image.value("data")) throw Error("it has no data", "add data = /incbin/(\"FILE\");");
  for (const char* property : {"data-position", "data-offset", "data-size"}) image.remove(property);
}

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

const Node& images_of(const Tree& tree) {
  const Node* images = tree.root.child("images");
  if (images == nullptr) throw Error("this is not a FIT: the tree has no /images node");
  return *images;
}

Node& images_of(Tree& tree) { return const_cast<Node&>(images_of(std::as_const(tree))); }

Tree read_with_data(ByteView input) {
  Tree tree = read_tree(input);
  uint64_t work = 0;
  for (Node& image : images_of(tree).children) {
    within("/images/" + image.name, [&] { take_in_data(image, input, tree.stored_size); });
    work += data_of(image).size() * (image.children.size() + 1);
  }
  if (work > kMaxPasses * input.size()) {
    throw OverLimit(fmt::format(
        "the FIT's images and hashes cover it more than the limit of {} times", kMaxPasses));
  }
  return tree;
}

void fill_hashes(Tree& tree, unsigned threads) {
  std::vector<std::pair<const Node*, Node*>> jobs;
  for (Node& image : images_of(tree).children) {
    for (Node& child : image.children) {
      if (is_hash(child)) jobs.emplace_back(&image, &child);
    }
  }
  parallel_for(jobs.size(), threads, [&](size_t index) {
    const auto [image, node] = jobs[index];
    const std::string algorithm = node->text("algo").value_or("");
    std::optional<Bytes> value = hash(algorithm, data_of(*image));
    if (!value) {
      throw Error(fmt::format("/images/{}/{}: \"{}\" is not a hash algorithm", image->name,
                              node->name, algorithm),
                  "set algo to crc16-ccitt, crc32, md5, sha1, sha256, sha384 or sha512");
    }
    node->set("value", FileContent(std::move(*value)));
  });
}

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
