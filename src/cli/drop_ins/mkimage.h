// piggy-mkimage: the flags, the text and the exit statuses of U-Boot's mkimage.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "image/fit/make.h"
#include "image/uimage/uimage.h"

namespace piggy::cli {

int run_mkimage(int argc, char** argv);

namespace mkimage {

enum class Job { make_legacy, list, compile_fit, auto_fit, auto_conf_fit, update_fit, print_text };

struct Request {
  Job job = Job::make_legacy;
  std::string text;   // for print_text
  std::string image;  // the operand
  bool is_quiet = false;
  bool is_verbose = false;

  image::uimage::Header header;
  std::optional<std::string> data;
  bool runs_in_place = false;
  bool has_no_data = false;

  std::string source;
  std::optional<std::string> dtc_options;
  std::vector<std::string> device_trees;
  std::string ramdisk;
  image::fit::Layout layout;
  bool renews_time = false;

  std::string key_folder, key_file, key_name, algorithm, comment;
  std::string key_destination;
  bool keys_are_required = false;
};

Request parse_request(int argc, char** argv);

// Writes the FIT, and returns what to print.
std::string make_fit(const Request& request, Diagnostics& diagnostics);

struct CompiledTree {
  FileContent blob;
  std::vector<std::string> included;  // by /include/ and /incbin/
};

// Runs dtc. `options` are split into words as a shell does it.
CompiledTree compile_tree(const std::string& path, const std::optional<std::string>& options);

// What -l prints.
std::string listing_of(const image::uimage::Parsed& uimage);
std::string listing_of(const image::fit::Tree& tree);

}  // namespace mkimage
}  // namespace piggy::cli
