// What a drop-in cannot do goes to the tool that it stands in for, so that one setting serves a
// whole build. The caller must have written nothing, and read nothing that cannot be read again.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/error.h"

namespace piggy::cli {

struct OtherTool {
  std::string kind;      // as in "no other linker is there"
  std::string work;      // as in "piggy hands the link to"
  std::string variable;  // in which the user may name the only one to try
  std::string version_flag = "--version";
  std::vector<std::string> names;  // the best first; one with a slash is a path
  // Whether the tool at a path is of use here. Without this, any is.
  std::function<bool(const std::string& path)> can_do_it;
};

// Gives the process over to that tool, with the same command line. If there is none, returns the
// refusal.
Diagnostic hand_over(const Unsupported& cause, const OtherTool& tool,
                     std::vector<std::string> command_line);

}  // namespace piggy::cli
