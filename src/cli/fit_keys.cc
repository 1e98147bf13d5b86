#include "cli/fit_keys.h"

#include <fmt/core.h>

#include <cstdlib>

#include "base/text.h"

namespace piggy::cli {
namespace {

using namespace image::fit;

std::string password() {
  const char* text = std::getenv("MKIMAGE_SIGN_PASSWORD");
  return text != nullptr ? text : "";
}

}  // namespace

Key read_key(const std::string& path, ByteView content) {
  return within(path, [&] { return Key::read(content, password()); });
}

KeyedTree with_public_keys(const std::string& path, const std::vector<Signed>& signatures,
                           bool are_required) {
  const FileContent file = read_file(path);
  return within(path, [&] {
    Tree tree = read_tree(file.bytes());
    if (tree.root.child("images") != nullptr) {
      throw Error("this is a FIT, not U-Boot's device tree", "name u-boot.dtb");
    }
    if (!image::is_padding(file.bytes().from(tree.stored_size))) {
      throw Error("more follows the device tree, which a key would write over",
                  "name u-boot.dtb itself, and put the files together afterwards");
    }
    KeyedTree keyed;
    for (const Signed& signature : signatures) {
      keyed.last_node = add_public_key(tree, signature, are_required);
    }
    // Its spare room stays, since other tools may count on that.
    keyed.bytes = flatten(tree, 4, file.bytes().size());
    return keyed;
  });
}

Option trusted_key_option() {
  return {.name = "--key",
          .takes = Takes::input_file,
          .help = "Verify a FIT's signatures with a key, a certificate or U-Boot's own DTB"};
}

void verify_signatures(const image::Part& root, const Arguments& arguments, Report& report,
                       Diagnostics& diagnostics) {
  if (!arguments.has("--key")) return;
  const ByteView key = arguments.file("--key");
  const Trust trust = within(arguments.text("--key"), [&] { return read_trust(key, password()); });
  if (root.as<Fit>() == nullptr) {
    diagnostics.add({Severity::error, "the file is not a sound FIT, so no key vouches for it"});
    return;
  }
  Json::List list;
  try {
    for (const Verification& each : verify(root.bytes, trust, diagnostics)) {
      std::string verdict = each.key != nullptr ? "verified" : "NOT verified";
      if (each.key != nullptr && !each.key->name.empty()) verdict += " with " + each.key->name;
      report.text +=
          printable(fmt::format("{}: {}, {}", each.path, each.algorithm, verdict)) + "\n";
      list.emplace_back(Json::Fields{
          {"node", each.path}, {"algorithm", each.algorithm}, {"verified", each.key != nullptr}});
    }
  } catch (const Error& error) {
    diagnostics.add(error.diagnostic());
  }
  report.fields.emplace_back("signatures", std::move(list));
}

}  // namespace piggy::cli
