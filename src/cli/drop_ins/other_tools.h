// Where each drop-in looks for the tool that it stands in for.
#pragma once

#include <string>
#include <vector>

#include "cli/drop_ins/hand_over.h"
#include "link/options/options.h"

namespace piggy::cli {

// `program` is the name by which piggy was started.
OtherTool other_linker(const std::string& program, const link::Options& options);
OtherTool other_mkimage(const std::string& program);
// One that can tell what `image` is.
OtherTool other_mkimage_to_list(const std::string& program, const std::string& image);
OtherTool other_objcopy(const std::vector<std::string>& command_line);

}  // namespace piggy::cli
