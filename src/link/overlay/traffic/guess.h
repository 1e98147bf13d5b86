// A run that is made up from the call graph, for want of a profile or for what a profile has
// missed.
//
// Any function may turn out to be in a program's busiest loop. So each in turn is given one: a
// chain of its callers up to a loop, which is then gone round twice, with the other calls made by
// chance. What many of those loops need comes out busy, and what one needs together comes out in
// conflict.
#pragma once

#include "link/overlay/traffic/profile.h"

namespace piggy::link::overlay {

// The same for the same program.
Run guess_run(const Graph& graph, const Inputs& inputs);

}  // namespace piggy::link::overlay
