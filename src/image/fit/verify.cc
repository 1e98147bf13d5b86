#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/limits.h"
#include "base/text.h"
#include "image/fit/make.h"
#include "image/fit/signature.h"
#include "image/nest/identify.h"

namespace piggy::image::fit {
namespace {

using Keys = std::set<const TrustedKey*>;

// A signature node that has a value, and what it would have been made over.
struct Claim {
  std::string path;
  const Node* owner;  // an image or a configuration
  const Node* node;
  FileContent message;
  // For a configuration.
  std::set<std::string> covered;
  size_t names_size = 0;
};

std::vector<Claim> signatures_in(const Tree& tree, const Blob& blob) {
  std::vector<Claim> found;
  for (const std::string group : {"images", "configurations"}) {
    const Node* parent = tree.root.child(group);
    if (parent == nullptr) continue;
    for (const Node& owner : parent->children) {
      for (const Node& node : owner.children) {
        if (!is_signature(node) || !node.value("value")) continue;
        if (found.size() == kMaxParts) {
          throw OverLimit(fmt::format("the FIT has over {} signatures", with_commas(kMaxParts)));
        }
        Claim each{fmt::format("/{}/{}/{}", group, owner.name, node.name), &owner, &node};
        if (group == "images") {
          each.message = {{}, data_of(owner)};
        } else {
          for (std::string& path : node.texts("hashed-nodes")) each.covered.insert(std::move(path));
          each.names_size = static_cast<uint32_t>(node.number("hashed-strings").value_or(0));
          each.message = FileContent(covered_bytes(blob, each.covered, each.names_size));
        }
        found.push_back(std::move(each));
      }
    }
  }
  return found;
}

// Nothing signs the list of what is signed, so one that leaves out the configuration itself could
// have been copied from another.
const TrustedKey* key_that_made(const Claim& signature, const Trust& trust) {
  const std::string owner = signature.path.substr(0, signature.path.rfind('/'));
  if (owner.starts_with("/configurations/") &&
      !(signature.covered.contains("/") && signature.covered.contains(owner))) {
    return nullptr;
  }
  const Node& node = *signature.node;
  const Algorithm algorithm = within(signature.path, [&] {
    return parse_algorithm(algorithm_of(node), node.text("padding").value_or(""));
  });
  for (const TrustedKey& each : trust.keys) {
    if (each.key.verifies(algorithm, signature.message.bytes(),
                          node.value("value").value_or(ByteView()))) {
      return &each;
    }
  }
  return nullptr;
}

// U-Boot takes kernel@0 for kernel, and the first of two nodes with one name. Either lets a node
// that is not signed stand in for one that is.
void require_plain_names(const Node& parent, unsigned levels) {
  std::set<std::string_view> seen;
  for (const Node& child : parent.children) {
    if (child.name.find_first_of("@/") != std::string::npos) {
      throw Error(fmt::format("U-Boot trusts no FIT with a node named \"{}\"", child.name),
                  "write - in place of @, and sign it again");
    }
    if (!seen.insert(child.name).second) {
      throw Error(
          fmt::format("two nodes are named \"{}\", so no signature is to be trusted", child.name));
    }
    if (levels > 1) require_plain_names(child, levels - 1);
  }
}

// What the hashes of an image are worth to a signature that covers them.
enum class Hashes { wrong, forgeable, sound };

Hashes judge_hashes(const Node& image) {
  Hashes verdict = Hashes::forgeable;
  for (const Node& node : image.children) {
    if (!is_hash(node)) continue;
    const std::string algorithm = algorithm_of(node);
    const std::optional<Bytes> value = hash(algorithm, data_of(image));
    if (!value || ByteView(*value) != node.value("value")) return Hashes::wrong;
    if (algorithm.starts_with("sha")) verdict = Hashes::sound;
  }
  return verdict;
}

class Judge {
 public:
  Judge(const Node& images, const Blob& blob, const Trust& trust)
      : images_(images), blob_(blob), trust_(trust) {
    for (const Node& image : images.children) hashes_[&image] = judge_hashes(image);
  }

  void accept(const Claim& signature, const TrustedKey* key) {
    signers_[signature.owner].insert(key);
    covered_[signature.owner].insert(signature.covered.begin(), signature.covered.end());
    if (!signature.path.starts_with("/configurations/")) return;
    if (std::string reason = why_rejected(signature); !reason.empty()) {
      rejected_[signature.owner].push_back(std::move(reason));
    }
  }

  // Why the configuration is not to be trusted; nothing if it is.
  std::vector<std::string> objections_to(const Node& configuration) {
    const bool is_signed = !signers_[&configuration].empty();
    std::vector<std::string> objections;
    if (!is_signed || !trust_.one_required_key_will_do) {
      object_to_missing_keys(configuration, "conf", objections);
    }
    const std::vector<const Node*> images = images_in(configuration, images_);
    if (images.empty()) objections.emplace_back("it names no image");
    if (!is_signed &&
        std::any_of(configuration.children.begin(), configuration.children.end(), is_signature)) {
      objections.emplace_back("its signature is missing or another key's, or the tree has changed");
      return objections;
    }
    for (const Node* image : images) {
      object_to_missing_keys(*image, "image", objections);
      if (const std::string_view fault = fault_of(*image, configuration); !fault.empty()) {
        objections.push_back(fmt::format("{}: {}", image->name, fault));
      }
    }
    const std::vector<std::string>& rejected = rejected_[&configuration];
    objections.insert(objections.end(), rejected.begin(), rejected.end());
    return objections;
  }

  bool has_signed(const Node& node) { return !signers_[&node].empty(); }

 private:
  // Why a U-Boot that ignores hashed-nodes would not find what this signature was made over.
  std::string why_rejected(const Claim& signature) const {
    const Node& configuration = *signature.owner;
    const std::string verdict =
        fmt::format("U-Boot from 2026.04 on rejects {}: ", signature.node->name);
    std::vector<std::string> paths = {"/", "/configurations/" + configuration.name};
    for (const Node* image : images_in(configuration, images_)) {
      if (!has_hash(*image)) return verdict + image->name + " has no hash node";
      for (std::string& path : paths_to_cover(*image)) {
        if (!signature.covered.contains(path))
          return fmt::format("{}it leaves out {}", verdict, path);
        paths.push_back(std::move(path));
      }
    }
    if (const std::string excess = excess_of(paths); !excess.empty()) return verdict + excess;
    if (signature.names_size > blob_.names.size())
      return verdict + "hashed-strings is out of bounds";
    const Bytes message = covered_bytes(blob_, {paths.begin(), paths.end()}, signature.names_size);
    if (ByteView(message) == signature.message.bytes()) return "";
    return verdict + "it covers nodes that the configuration does not name";
  }

  void object_to_missing_keys(const Node& node, std::string_view kind,
                              std::vector<std::string>& objections) {
    for (const TrustedKey& key : trust_.keys) {
      if (key.required == kind && !signers_[&node].contains(&key)) {
        objections.push_back(
            fmt::format("{} is not signed with the required key \"{}\"", node.name, key.name));
      }
    }
  }

  std::string_view fault_of(const Node& image, const Node& configuration) {
    if (hashes_[&image] == Hashes::wrong) return "the data does not match its hash";
    if (has_signed(image)) return {};
    for (const std::string& path : paths_to_cover(image)) {
      if (!covered_[&configuration].contains(path)) return "no signature by this key covers it";
    }
    if (hashes_[&image] == Hashes::forgeable)
      return "it has no SHA hash, so its data can be forged";
    return {};
  }

  const Node& images_;
  const Blob& blob_;
  const Trust& trust_;
  std::map<const Node*, Hashes> hashes_;
  std::map<const Node*, Keys> signers_;
  std::map<const Node*, std::set<std::string>> covered_;
  std::map<const Node*, std::vector<std::string>> rejected_;
};

// A FIT without configurations is judged as if one named all its images.
Node as_one_configuration(const Tree& tree) {
  std::vector<std::string> names;
  for (const Node& image : images_of(tree).children) names.push_back(image.name);
  Node all{"the FIT"};
  all.set_texts("loadables", names);
  return {"", {}, {all}};
}

}  // namespace

Trust read_trust(ByteView file, const std::string& password) {
  if (identify(file) != Kind::device_tree) return {{{Key::read(file, password)}}};
  const Tree tree = read_tree(file);
  const Node* keys = tree.root.child("signature");
  if (keys == nullptr || keys->children.empty()) {
    throw Error("the device tree has no key in /signature", "add one with piggy-mkimage -K");
  }
  Trust trust{.one_required_key_will_do = keys->text("required-mode") == "any"};
  for (const Node& node : keys->children) {
    trust.keys.push_back({within("/signature/" + node.name, [&] { return Key::from_node(node); }),
                          node.text("key-name-hint").value_or(node.name),
                          node.text("required").value_or("")});
  }
  return trust;
}

std::vector<Verification> verify(ByteView input, const Trust& trust, Diagnostics& diagnostics) {
  const Tree tree = read_with_data(input);
  require_plain_names(tree.root, 3);
  const Blob blob = read_blob(input);
  Judge judge(images_of(tree), blob, trust);
  std::vector<Verification> results;
  for (const Claim& signature : signatures_in(tree, blob)) {
    const TrustedKey* key = key_that_made(signature, trust);
    if (key != nullptr) judge.accept(signature, key);
    results.push_back({signature.path, algorithm_of(*signature.node), key});
  }

  const Node whole = as_one_configuration(tree);
  const Node* stored = tree.root.child("configurations");
  const bool has_configurations = stored != nullptr && !stored->children.empty();
  for (const Node& configuration : (has_configurations ? *stored : whole).children) {
    std::vector<std::string> objections = judge.objections_to(configuration);
    if (!objections.empty()) {
      diagnostics.add({Severity::error, fmt::format("{} fails verification", configuration.name),
                       std::move(objections),
                       "check that this is the right key, or sign the FIT again"});
    } else if (has_configurations && !judge.has_signed(configuration)) {
      diagnostics.note(
          fmt::format("only the images of {} are signed, so their addresses and the "
                      "way they are combined are not",
                      configuration.name));
    }
  }
  return results;
}

std::vector<std::string> broken_signatures(ByteView before, ByteView after) {
  const Tree old_tree = read_with_data(before);
  const Tree new_tree = read_with_data(after);
  std::map<std::string, FileContent> now;
  for (const Claim& each : signatures_in(new_tree, read_blob(after))) {
    now[each.path] = each.message;
  }
  std::vector<std::string> broken;
  for (const Claim& each : signatures_in(old_tree, read_blob(before))) {
    if (now[each.path].bytes() != each.message.bytes()) broken.push_back(each.path);
  }
  return broken;
}

}  // namespace piggy::image::fit
