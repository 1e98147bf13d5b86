// Verified boot.
//
// The signature of an image covers its data and nothing else, not even its load address. That of a
// configuration covers parts of the tree: the root, the configuration, its images and their hashes,
// and through those the data. Only the second kind keeps signed images from being mixed anew.
//
// U-Boot before 2026.04 takes the list of those parts from the signature's hashed-nodes. Later ones
// work it out from the configuration. Piggy passes only what both would.
#pragma once

#include <functional>
#include <set>

#include "base/error.h"
#include "image/fdt/blob.h"
#include "image/fit/key.h"

namespace piggy::image::fit {

using fdt::Blob, fdt::Token, fdt::read_blob;

struct Signer {
  // The key for a node's key-name-hint. Throws if there is none.
  std::function<Key(const std::string& name, const Algorithm& algorithm)> key_for;
  std::string algorithm;  // if it is not empty, it replaces that of each node
  std::string comment;
  std::string version;  // of the program
  uint32_t time = 0;
};

struct Signed {
  std::string path;  // of the signature node
  bool is_of_configuration = false;
  Algorithm algorithm;
  std::string key_name;
  Key key;
};

// Gives every signature node its value. The hashes must have theirs.
std::vector<Signed> sign(Tree& tree, const Signer& signer, Diagnostics& diagnostics);

// Puts the public key where U-Boot looks for it in its own tree, and returns that node's path.
// U-Boot boots nothing that a required key has not signed, and heeds no other key.
std::string add_public_key(Tree& u_boot, const Signed& signature, bool is_required);

// The one rule for a broken signature: these are the signature nodes of the FIT `before` that sign
// something which is different in `after`.
std::vector<std::string> broken_signatures(ByteView before, ByteView after);

struct TrustedKey {
  Key key;
  std::string name;
  std::string required;  // "conf" or "image", if U-Boot's tree says so
};

struct Trust {
  std::vector<TrustedKey> keys;
  bool one_required_key_will_do = false;  // for a configuration
};

// A key, a certificate, or U-Boot's device tree with the keys in its /signature node.
Trust read_trust(ByteView file, const std::string& password = {});

struct Verification {
  std::string path;  // of the signature node
  std::string algorithm;
  const TrustedKey* key = nullptr;  // the one that it was made with; null if none fits
};

// Tries the keys on every signature. Each configuration that they do not vouch for, with all of its
// images, is an error among the diagnostics.
std::vector<Verification> verify(ByteView input, const Trust& trust, Diagnostics& diagnostics);

// What the two halves share.

// The images that a configuration names in any of its properties.
std::vector<const Node*> images_in(const Node& configuration, const Node& images);

// The paths of an image, and of the children that a configuration's signature must cover.
std::vector<std::string> paths_to_cover(const Node& image);

// Why U-Boot has no room to verify a signature over these; empty if it has.
std::string excess_of(const std::vector<std::string>& paths);

// The message that a configuration's signature signs.
Bytes covered_bytes(const Blob& blob, const std::set<std::string>& paths, size_t names_size);

}  // namespace piggy::image::fit
