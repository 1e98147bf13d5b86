// U-Boot's Flattened Image Tree: a device tree whose /images hold the payloads, and whose
// /configurations say which of them boot together.
//
// An image's data is its `data` property, or lies outside the tree: `data-offset` counts from the
// tree's end rounded up to 4, and `data-position` from its start.
#pragma once

#include <algorithm>

#include "image/fdt/tree.h"

namespace piggy::image::fit {

using fdt::Node, fdt::Property, fdt::Tree, fdt::flatten, fdt::read_tree;

// Reads a FIT, and gives every image its data as the property `data`, wherever it was stored.
Tree read_with_data(ByteView input);

// The /images node. Throws if there is none.
const Node& images_of(const Tree& tree);
Node& images_of(Tree& tree);

inline ByteView data_of(const Node& image) { return image.value("data").value_or(ByteView()); }
// U-Boot knows these nodes by the start of their names.
inline bool is_hash(const Node& node) { return node.name.starts_with("hash"); }
inline bool is_signature(const Node& node) { return node.name.starts_with("signature"); }
inline bool is_cipher(const Node& node) { return node.name.starts_with("cipher"); }
inline bool has_hash(const Node& image) { return std::ranges::any_of(image.children, is_hash); }

// Where the image's data starts in the file, if it says that it lies outside the tree.
std::optional<uint64_t> start_outside(const Node& image, size_t tree_size);

// Images may share data and have any number of hashes, which a small file could use to take hours.
// Throws if `work`, in bytes, is too many passes over the file.
void limit_passes(uint64_t work, ByteView file);

}  // namespace piggy::image::fit
