// Images as U-Boot's mkimage makes them: each field is as it is given, whatever the data is.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "image/fit/make.h"
#include "image/uimage/uimage.h"

namespace piggy::job::mkimage {

// Where a FIT's tree comes from.
enum class Origin {
  source,     // compiled by dtc
  automatic,  // made from the header's fields and the data
  automatic_with_signed_configurations,
  image,  // the FIT that is there
};

struct Request {
  std::string image;
  bool notes_each_file = false;

  image::uimage::Header header;
  std::optional<std::string> data;
  bool runs_in_place = false;
  bool has_no_data = false;

  Origin origin = Origin::source;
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

// Throws `Unsupported` for a type that is no uImage.
void refuse_boot_rom_format(image::uimage::Type type);

// Returns the uImage that it wrote.
Bytes write_legacy(const Request& request, Diagnostics& diagnostics);

struct WrittenFit {
  FileContent blob;  // which the tree views
  image::fit::Tree tree;
  std::string signature_node;  // the last one, if that signs a configuration
  std::string key_node;        // of its key, if that went into U-Boot's tree
};

WrittenFit write_fit(const Request& request, Diagnostics& diagnostics);

}  // namespace piggy::job::mkimage
