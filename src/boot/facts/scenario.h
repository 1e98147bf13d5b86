// A board with one particular loader. Where the user leaves the loader open, each that it may be
// is a scenario, and a boot passes only if it passes in all.
#pragma once

#include "boot/facts/loader.h"
#include "boot/facts/subject.h"
#include "stub/plan/board.h"

namespace piggy::boot {

using Banks = stub::Board::Banks;

struct Scenario {
  Loader loader;
  // Whose moves are followed. Unset for a loader that makes none.
  std::optional<Release> u_boot;
  bool edits_tree = false;

  Banks ram;          // what is really there
  stub::Board board;  // what the stub and the kernel are told
  std::string command_line;
  uint64_t tree_content = 0;  // the size of the loader's tree without its padding; 0 if unknown
};

// `ram` may be empty if a tree has the banks, and `tree` if the loader has none. Each scenario has
// the same `ram`.
std::vector<Scenario> scenarios_of(const Subject& subject, const Loader& loader,
                                   const std::vector<stub::Range>& ram, const Bytes& tree);

// Completes "only with ...", for some of `all`, in their order.
std::string describe(const std::vector<const Scenario*>& some, const std::vector<Scenario>& all);

}  // namespace piggy::boot
