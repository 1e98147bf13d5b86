// What is inside a file, and what is wrong with it.
#pragma once

#include "image/nest/scan.h"
#include "job/files.h"
#include "job/u_boot/keys.h"

namespace piggy::job {

struct InfoRequest {
  InputFile input;
  InputFile key;
};

struct InfoResult {
  image::Part root;  // views the input
  SignatureVerdicts signatures;
};

// Damage is an error among the diagnostics, so that all the rest can be shown.
InfoResult inspect(const InfoRequest& request, Diagnostics& diagnostics);

// The finds view the input. It is an error among the diagnostics if there are none, or if a limit
// ends the scan.
std::vector<image::Find> scan(const InputFile& input, unsigned threads, Diagnostics& diagnostics);

}  // namespace piggy::job
