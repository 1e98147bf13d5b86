#pragma once

namespace piggy::cli {

// piggy-ld, whose every failure is status 1.
int run_ld(int argc, char** argv);
// piggy link; argv starts at the word "link".
int run_link(int argc, char** argv);

}  // namespace piggy::cli
