// Which nodes of a graph cannot be told apart: those of one colour whose edges, in order, lead to
// nodes that cannot be told apart either. Two functions that call each other can so match two
// others.
//
// All of a colour start in one class, and classes are split until none has to be. Only a node whose
// successor has just changed class is looked at again, so a long chain costs no more than its
// length.
#pragma once

#include <cstdint>
#include <vector>

namespace piggy::link {

// `colours` are below the number of nodes, and nodes of one colour have equally many edges.
// Returns a number for each node, which just those of its class share.
std::vector<uint32_t> find_classes(std::vector<uint32_t> colours,
                                   const std::vector<std::vector<uint32_t>>& edges);

}  // namespace piggy::link
