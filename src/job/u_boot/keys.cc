#include "job/u_boot/keys.h"

#include <cstdlib>

namespace piggy::job {
namespace {

namespace fit = image::fit;

std::string password() {
  const char* text = std::getenv("MKIMAGE_SIGN_PASSWORD");
  return text != nullptr ? text : "";
}

}  // namespace

fit::Key read_key(const std::string& path, ByteView content) {
  return within(path, [&] { return fit::Key::read(content, password()); });
}

KeyedTree with_public_keys(const std::string& path, const std::vector<fit::Signed>& signatures,
                           bool are_required) {
  const FileContent file = read_file(path);
  return within(path, [&] {
    fit::Tree tree = fit::read_tree(file.bytes());
    if (tree.root.child("images") != nullptr) {
      throw Error("this is a FIT, not U-Boot's device tree", "name u-boot.dtb");
    }
    if (!image::is_padding(file.bytes().from(tree.stored_size))) {
      throw Error("more follows the device tree, which a key would write over",
                  "name u-boot.dtb itself, and put the files together afterwards");
    }
    KeyedTree keyed;
    for (const fit::Signed& signature : signatures) {
      keyed.last_node = fit::add_public_key(tree, signature, are_required);
    }
    // Its spare room stays, since other tools may count on that.
    keyed.bytes = flatten(tree, 4, file.bytes().size());
    return keyed;
  });
}

SignatureVerdicts verify_signatures(const image::Part& root, const InputFile& key,
                                    Diagnostics& diagnostics) {
  if (!key) return std::nullopt;
  const ByteView content = key.bytes();
  const fit::Trust trust = within(key.path(), [&] { return fit::read_trust(content, password()); });
  if (root.as<fit::Fit>() == nullptr) {
    diagnostics.add({Severity::error, "the file is not a sound FIT, so no key vouches for it"});
    return std::nullopt;
  }
  std::vector<SignatureVerdict> verdicts;
  try {
    for (const fit::Verification& each : fit::verify(root.bytes, trust, diagnostics)) {
      verdicts.push_back({each.path, each.algorithm, each.key != nullptr,
                          each.key != nullptr ? each.key->name : ""});
    }
  } catch (const Error& error) {
    diagnostics.add(error.diagnostic());
  }
  return verdicts;
}

}  // namespace piggy::job
