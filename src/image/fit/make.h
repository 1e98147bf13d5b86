// Making a FIT: from a tree whose images hold their data, to the file that U-Boot loads.
#pragma once

#include <set>
#include <string>

#include "base/error.h"
#include "image/fit/hashes.h"
#include "image/fit/nodes.h"

namespace piggy::image::fit {

// The tree with every image emptied, for what looks at the rest alone.
Bytes flatten_without_data(Tree& tree);

// From 2024.04 on, U-Boot moves an arm64 kernel_noload image up to the next 2 MiB boundary, with
// the room for its bss, and so over whatever follows it in the FIT.
bool slides_up(const Node& image);

// Warns about what U-Boot would refuse or hang on.
void review_source(Tree tree, Diagnostics& diagnostics);
// The part of that which concerns one of its images.
void review_image(const Tree& tree, const Node& image, Diagnostics& diagnostics);

struct Layout {
  bool is_external = false;  // the data follows the tree, so that a loader can read part of it
  uint64_t alignment = 4;    // of the tree's end and of each image, if they are external
  uint64_t position = 0;     // of the first image in the file; 0 for right after the tree
  // These keep the form of a FIT that is written again.
  std::set<std::string> kept_inside;  // names of images
  size_t least_tree_size = 0;
  bool pads_end = true;          // to the alignment
  bool position_yields = false;  // to a tree that has grown into it
};

// The one writer. A device tree lies where a kernel can read it in place, whatever the layout.
Bytes lay_out(const Tree& source, const Layout& layout);

}  // namespace piggy::image::fit
