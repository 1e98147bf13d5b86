// A FIT from a kernel, its device trees and an initrd, with no source to write.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "job/u_boot/uimage.h"

namespace piggy::job {

struct FitSettings {
  std::vector<InputFile> dtbs;  // each gets a configuration, and the first is the default
  InputFile initrd;
  std::optional<std::string> hash;
  InputFile key;
  std::optional<std::string> key_name;
  std::optional<uint64_t> external_alignment;  // set: the data follows the tree
};

struct FitRequest {
  InputFile kernel;
  std::string output;
  std::string u_boot_tree;  // gets the public key; empty for none
  HeaderSettings header;
  FitSettings settings;
  std::optional<image::uimage::Architecture> architecture;
  Packing packing;
  Workers workers;
};

struct MadeFit {
  struct Configuration {
    std::string name;
    std::string description;
  };

  std::vector<Output> outputs;  // the FIT, and then U-Boot's tree if it gets the key
  std::string description, architecture, type, compression;  // of the kernel
  uint64_t load = 0;
  uint64_t entry = 0;
  std::vector<Configuration> configurations;
  std::string algorithm;  // of the signatures; empty if there are none
  std::string key_name;
  std::string key_node;  // in U-Boot's tree
};

MadeFit write_fit(const FitRequest& request, Diagnostics& diagnostics);

// The same in memory, with `kernel` in place of the request's. In messages, the options of
// FitSettings start with `prefix`.
MadeFit wrap_in_fit(const image::uimage::Payload& kernel, const FitRequest& request,
                    std::string_view prefix, Diagnostics& diagnostics);

// The name that the key goes by in the FIT; empty without one.
std::string key_name(const FitSettings& settings);

}  // namespace piggy::job
