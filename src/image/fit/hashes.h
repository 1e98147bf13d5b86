// The hash nodes of a FIT's images.
#pragma once

#include "image/fit/nodes.h"

namespace piggy::image::fit {

// The value that a hash node with this `algo` holds. Unset for one that U-Boot does not have.
std::optional<Bytes> hash(std::string_view algorithm, ByteView data);

inline std::string algorithm_of(const Node& node) { return node.text("algo").value_or(""); }

// Gives one hash node its value. False if its algorithm is unknown.
bool fill_hash(Node& node, ByteView data);

// Gives every hash node its value.
void fill_hashes(Tree& tree, unsigned threads = 0);

}  // namespace piggy::image::fit
