// Inputs are mapped, so one that another program cuts short raises SIGBUS where it is next read.
#pragma once

namespace piggy::cli {

// From now on, that ends the program with an error that names the file, and exit status 1.
void report_cut_inputs();

}  // namespace piggy::cli
