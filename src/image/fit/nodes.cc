#include "image/fit/nodes.h"

#include <fmt/core.h>

#include <utility>

#include "base/error.h"
#include "base/limits.h"

namespace piggy::image::fit {
namespace {

void take_in_data(Node& image, ByteView input, size_t tree_size) {
  if (const std::optional<uint64_t> start = start_outside(image, tree_size)) {
    const std::optional<uint64_t> size = image.number("data-size");
    if (!size) throw Error("it says where its data is, but has no data-size");
    image.set("data", {{}, input.slice(*start, *size, "its data")});
  }
  if (!image.value("data")) throw Error("it has no data", "add data = /incbin/(\"FILE\");");
  for (const char* property : {"data-position", "data-offset", "data-size"}) image.remove(property);
}

}  // namespace

Tree read_with_data(ByteView input) {
  Tree tree = read_tree(input);
  uint64_t work = 0;
  for (Node& image : images_of(tree).children) {
    within("/images/" + image.name, [&] { take_in_data(image, input, tree.stored_size); });
    work += data_of(image).size() * (image.children.size() + 1);
  }
  limit_passes(work, input);
  return tree;
}

const Node& images_of(const Tree& tree) {
  const Node* images = tree.root.child("images");
  if (images == nullptr) throw Error("this is not a FIT: the tree has no /images node");
  return *images;
}

Node& images_of(Tree& tree) { return const_cast<Node&>(images_of(std::as_const(tree))); }

// As in U-Boot, a position counts before an offset.
std::optional<uint64_t> start_outside(const Node& image, size_t tree_size) {
  if (const auto position = image.number("data-position")) return position;
  if (const auto offset = image.number("data-offset")) return align_up(tree_size, 4) + *offset;
  return std::nullopt;
}

void limit_passes(uint64_t work, ByteView file) {
  constexpr uint64_t kMaxPasses = 64;
  if (work <= kMaxPasses * file.size()) return;
  throw OverLimit(fmt::format(
      "the FIT's images and hashes cover it more than the limit of {} times", kMaxPasses));
}

}  // namespace piggy::image::fit
