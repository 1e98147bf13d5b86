// Reads the initrd and the device tree from where the loader or the command line has them.
#pragma once

#include "stub/efi/arm32/command_line.h"
#include "stub/efi/firmware.h"
#include "stub/plan/placement.h"

namespace piggy::stub::efi {

// Each of these leaves `content` empty if nothing is named or offered. No byte goes past `limit`.

// The files that `option`, such as "initrd=", names on the zImage's own volume, end to end.
Failure read_named_files(Firmware& firmware, Handle volume, Text line, const char* option,
                         Address limit, Range& content);
Failure read_offered_initrd(Firmware& firmware, Address limit, Range& content);

}  // namespace piggy::stub::efi
