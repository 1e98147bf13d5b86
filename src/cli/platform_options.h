// The options that say how fast a board is, for `advise`, `check` and `--codec auto`.
#pragma once

#include "boot/advice.h"
#include "cli/command.h"

namespace piggy::cli {

// --core and --mhz
Options core_options();
// Null without --core.
const boot::Core* read_core(const Arguments& arguments);
unsigned read_mhz(const Arguments& arguments, const boot::Core& core);

// Those two, --storage, --measured and --max-size
Options platform_options();
boot::Platform read_platform(const Arguments& arguments, abi::Cpu kernel);

// "12MB/s", "1.5 MiB/s" or "100Mbit/s", in bytes a second.
double parse_rate(std::string_view text);

// "48 ms", "1.27 s"
std::string human_time(double seconds);

}  // namespace piggy::cli
