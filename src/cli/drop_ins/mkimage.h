// piggy-mkimage: the flags, the text and the exit statuses of U-Boot's mkimage.
#pragma once

#include <string>

#include "job/u_boot/mkimage.h"

namespace piggy::cli {

int run_mkimage(int argc, char** argv);

namespace mkimage {

enum class Task { make_legacy, make_fit, list, print_text };

struct Flags {
  Task task = Task::make_legacy;
  std::string text;  // for print_text
  bool is_quiet = false;
  job::mkimage::Request request;
};

Flags parse_flags(int argc, char** argv);

// What -l prints.
std::string listing_of(const image::uimage::Parsed& uimage);
std::string listing_of(const image::fit::Tree& tree);

}  // namespace mkimage
}  // namespace piggy::cli
