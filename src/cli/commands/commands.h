// The table of commands. A new one is a file that defines its function, and a line here.
#pragma once

#include <string_view>
#include <vector>

#include "cli/command.h"

// In the order of --help.
#define PIGGY_COMMANDS(COMMAND) \
  COMMAND(build_command)        \
  COMMAND(link_command)         \
  COMMAND(flat_command)         \
  COMMAND(compress_command)     \
  COMMAND(embed_command)        \
  COMMAND(zimage_command)       \
  COMMAND(uimage_command)       \
  COMMAND(fit_command)          \
  COMMAND(info_command)         \
  COMMAND(unpack_command)       \
  COMMAND(repack_command)       \
  COMMAND(check_command)        \
  COMMAND(advise_command)

namespace piggy::cli {

#define PIGGY_DECLARE(function) Command function();
PIGGY_COMMANDS(PIGGY_DECLARE)
#undef PIGGY_DECLARE

inline std::vector<Command> all_commands() {
#define PIGGY_CALL(function) function(),
  return {PIGGY_COMMANDS(PIGGY_CALL)};
#undef PIGGY_CALL
}

}  // namespace piggy::cli
