#include "image/fit/rewrite.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/limits.h"
#include "image/fit/make.h"
#include "image/fit/signature.h"

namespace piggy::image::fit {
namespace {

void update(Node& image, NewData change) {
  image.set("data", FileContent(std::move(change.data)));
  if (change.compression) image.set_text("compression", *change.compression);
  for (Node& node : image.children) {
    if (is_hash(node) && !fill_hash(node, data_of(image))) {
      throw Error(fmt::format("the image \"{}\" has a hash that piggy cannot compute: \"{}\"",
                              image.name, algorithm_of(node)),
                  "make the FIT again with its vendor's mkimage");
    }
  }
}

// The images outside the tree keep what alignment they all had, and the first keeps its place.
Layout layout_of(ByteView old, const Fit& fit) {
  Layout layout{.least_tree_size = fit.tree_size, .pads_end = false, .position_yields = true};
  uint64_t all_offsets = 64 * kKiB;
  uint64_t first = UINT64_MAX;
  bool has_positions = false;
  for (const Image& image : fit.images) {
    if (image.storage == Storage::embedded) {
      layout.kept_inside.insert(image.name);
      continue;
    }
    const uint64_t offset = image.data.begin() - old.begin();
    layout.is_external = true;
    has_positions |= image.storage == Storage::at_position;
    all_offsets |= offset;
    first = std::min(first, offset);
  }
  layout.alignment = std::max<uint64_t>(4, all_offsets & -all_offsets);
  if (has_positions) layout.position = align_up(first, layout.alignment);
  return layout;
}

// Returns those that it has found, in words.
std::vector<std::string> drop_signatures(Tree& tree, const std::vector<std::string>& paths) {
  std::vector<std::string> lost;
  for (Node& group : tree.root.children) {
    for (Node& owner : group.children) {
      for (Node& node : owner.children) {
        const std::string path = fmt::format("/{}/{}/{}", group.name, owner.name, node.name);
        if (std::ranges::find(paths, path) == paths.end()) continue;
        for (const char* property : {"value", "hashed-nodes", "hashed-strings"})
          node.remove(property);
        lost.push_back(fmt::format("of the {} \"{}\"",
                                   group.name == "images" ? "image" : "configuration", owner.name));
      }
    }
  }
  lost.erase(std::unique(lost.begin(), lost.end()), lost.end());
  return lost;
}

}  // namespace

Bytes rewrite(ByteView old, const Fit& fit, std::vector<NewData> changes,
              Diagnostics& diagnostics) {
  Tree tree = read_with_data(old);
  for (NewData& change : changes) {
    Node& image = images_of(tree).children.at(change.index);
    update(image, std::move(change));
    review_image(tree, image, diagnostics);
  }
  const Layout layout = layout_of(old, fit);
  Bytes file = lay_out(tree, layout);
  const std::vector<std::string> lost = drop_signatures(tree, broken_signatures(old, file));
  if (lost.empty()) return file;
  diagnostics.add({Severity::warning,
                   "the FIT's signatures are lost, so a U-Boot that checks them will refuse it",
                   lost, "sign it again: piggy-mkimage -F -k KEYS FILE"});
  return lay_out(tree, layout);
}

}  // namespace piggy::image::fit
