// What only the instructions of a section tell of its functions.
#pragma once

#include "link/overlay/analysis/graph.h"

namespace piggy::link::overlay {

// The graph's references and calls from the given ones on are those of the section's relocations.
// This adds what the assembler has resolved itself, and what goes through pointers.
void read_code(Graph& graph, SectionId id, const Inputs& inputs, size_t first_reference,
               size_t first_call);

// Unless it is not to an instruction within a function.
void make_landing(Graph& graph, Reference& reference);

}  // namespace piggy::link::overlay
