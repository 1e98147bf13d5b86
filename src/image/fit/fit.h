// What a FIT holds, in plain values, for those who only look. nodes.h describes the format.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "image/checksum.h"

namespace piggy::image::fit {

struct Signature {
  std::string node;
  std::string algorithm;  // "sha256,rsa2048"
  std::string key_name;
  bool has_value = false;  // false until the FIT is signed
};

enum class Storage { embedded, after_tree, at_position };

struct Image {
  std::string name;
  std::string description;
  // The words as they are stored; empty if the property is missing.
  std::string type, architecture, os, compression;
  std::optional<uint64_t> load, entry;
  ByteView data;
  Storage storage = Storage::embedded;
  bool is_encrypted = false;
  std::vector<Checksum> hashes;  // each `covers` is the name of its node
  std::vector<Signature> signatures;
};

struct Configuration {
  std::string name;
  std::string description;
  // Names of images.
  std::string kernel, ramdisk, firmware;
  std::vector<std::string> device_trees;  // the base, then its overlays
  std::vector<std::string> loadables;
  std::vector<Signature> signatures;

  // All that it names.
  std::vector<std::string> images() const;
};

struct Fit {
  std::string description;
  std::optional<uint32_t> time;
  std::vector<Image> images;
  std::vector<Configuration> configurations;
  std::string default_configuration;
  size_t tree_size = 0;
  size_t size = 0;  // with the data outside the tree; padding may follow

  // Null if there is none of that name.
  const Image* image(std::string_view name) const;
  // An empty name stands for the default, or else the first.
  const Configuration* configuration(std::string_view name = {}) const;
};

// True for a well-formed device tree with an /images node.
bool is_fit(ByteView input);

// Computes every hash, and records whether it matches. Signatures are listed, not verified.
Fit parse(ByteView input);

// Warns about what U-Boot would refuse, though the FIT is well formed.
void review(const Fit& fit, Diagnostics& diagnostics);

}  // namespace piggy::image::fit
