#include "link/overlay/packing/start_up.h"

namespace piggy::link::overlay {

std::vector<Redirection> plan_start_up(const StartUp& program, Members& members, Runtime&,
                                       SymbolTable& symbols, Diagnostics& diagnostics) {
  if (program.is_used[symbols.find(kUnpackData)]) return {};
  members.data.clear();
  if (program.options.compress_data) {
    diagnostics.add(
        {.message = "--compress-data is given, but nothing calls piggy_unpack_data",
         .help = "call it in the start-up code, in place of the loop that copies .data"});
  }
  return {};
}

}  // namespace piggy::link::overlay
