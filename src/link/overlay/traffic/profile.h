// What a program ran, in order: text files in which the last word of each line names a function.
#pragma once

#include <string>
#include <vector>

#include "link/input/files.h"
#include "link/overlay/analysis/graph.h"

namespace piggy::link::overlay {

// One file. It may have millions of lines, so each name is kept once.
struct Profile {
  std::string path;
  std::vector<std::string> names = {};
  std::vector<uint64_t> lines = {};     // by name
  std::vector<uint32_t> sequence = {};  // of names, without repeats
};

Profile read_profile(const std::string& path, const FileReader& read);

// The functions that ran. Each stretch in one function is one step.
struct Run {
  std::vector<FunctionId> steps;
  uint64_t instructions = 0;  // roughly; only a profile gives them
};

// Skips the names that the program lacks, and says so unless `diagnostics` is null. A profile that
// names nothing of the program gives no run.
std::vector<Run> runs_of(std::span<const Profile> profiles, const Graph& graph,
                         const Inputs& inputs, Diagnostics* diagnostics);

}  // namespace piggy::link::overlay
