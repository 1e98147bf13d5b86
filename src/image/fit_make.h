// Making a FIT: from a tree whose images hold their data, to the file that U-Boot loads.
#pragma once

#include <string>

#include "base/error.h"
#include "image/fit_tree.h"

namespace piggy::image::fit {

// Reads a FIT, and gives every image its data as the property `data`, wherever it was stored.
Tree read_with_data(ByteView input);

// The /images node. Throws if there is none.
const Node& images_of(const Tree& tree);
Node& images_of(Tree& tree);

inline bool is_hash(const Node& node) { return node.name.starts_with("hash"); }
inline bool is_signature(const Node& node) { return node.name.starts_with("signature"); }

// Gives every hash node its value.
void fill_hashes(Tree& tree, unsigned threads = 0);

// The tree with every image emptied, for what looks at the rest alone.
Bytes flatten_without_data(Tree& tree);

// Warns about what U-Boot would refuse or hang on. Nothing is unpacked or hashed.
void review_source(Tree tree, Diagnostics& diagnostics);

struct Layout {
  bool is_external = false;  // the data follows the tree, so that a loader can read part of it
  uint64_t alignment = 4;    // of the tree's end and of each image, if they are external
  uint64_t position = 0;     // of the first image in the file; 0 for right after the tree
};

Bytes lay_out(Tree tree, const Layout& layout);

}  // namespace piggy::image::fit
