// From the payload to the Image, with the checks and the hook's heartbeats.
#pragma once

#include "stub/hook.h"

namespace piggy::stub {

// Only the payload and the initrd of `parts` count. The decoder's tables go to `workspace`.
Failure unpack_payload(const Parts& parts, Address image, Address workspace, Hook& hook);

}  // namespace piggy::stub
