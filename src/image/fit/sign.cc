#include <fmt/core.h>

#include <algorithm>

#include "image/fit/make.h"
#include "image/fit/signature.h"

namespace piggy::image::fit {
namespace {

// The data is covered through its hashes, so that it can move out of the tree once it is signed.
bool locates_data(std::string_view property) {
  return property == "data" || property == "data-size" || property == "data-offset" ||
         property == "data-position";
}

// A node that is listed counts with its properties. One whose parent is listed counts with only its
// name, so that no node can be slipped in beside it.
void cover_node(const std::vector<Token>& tokens, size_t first, const std::string& path,
                bool parent_is_listed, const std::set<std::string>& paths, Bytes& out) {
  const bool is_listed = paths.contains(path.empty() ? "/" : path);
  if (!is_listed && !parent_is_listed) return;
  append(out, tokens[first].bytes);
  for (size_t index = first + 1; index < tokens[first].closer; ++index) {
    const Token& token = tokens[index];
    if (token.tag == Token::begin_node) {
      cover_node(tokens, index, path + "/" + std::string(token.name), is_listed, paths, out);
      index = token.closer;
    } else if (is_listed && !locates_data(token.name)) {
      append(out, token.bytes);
    }
  }
  append(out, tokens[tokens[first].closer].bytes);
}

// Those that sign-images asks for. Without it, all that can be: U-Boot before 2026.04 follows the
// list in the signature, but later ones expect every image of the configuration.
std::vector<const Node*> images_to_sign(const Node& configuration, const Node& signature,
                                        const Node& images) {
  const bool is_chosen = signature.value("sign-images").has_value();
  std::vector<const Node*> chosen;
  for (const std::string& property :
       is_chosen ? signature.texts("sign-images") : std::vector<std::string>{"kernel", "fdt"}) {
    for (const std::string& name : configuration.texts(property)) {
      const Node* image = images.child(name);
      if (image == nullptr) throw Error(fmt::format("there is no image \"{}\" to sign", name));
      if (!has_hash(*image)) {
        throw Error(fmt::format("/images/{} has no hash, so its data cannot be signed", name),
                    "give it a node hash-1 { algo = \"sha256\"; };");
      }
      chosen.push_back(image);
    }
  }
  for (const Node* image : images_in(configuration, images)) {
    if (!is_chosen && has_hash(*image)) chosen.push_back(image);
  }
  if (chosen.empty()) throw Error("the configuration has no image to sign");
  return chosen;
}

std::vector<std::string> paths_to_sign(const Node& configuration, const Node& signature,
                                       const Node& images, Diagnostics& diagnostics) {
  const std::vector<const Node*> chosen = images_to_sign(configuration, signature, images);
  std::vector<std::string> paths = {"/", "/configurations/" + configuration.name};
  for (const Node* image : images_in(configuration, images)) {
    if (std::find(chosen.begin(), chosen.end(), image) == chosen.end()) {
      diagnostics.warn(fmt::format("the signature of {} does not cover /images/{}, so U-Boot from "
                                   "2026.04 on rejects it, "
                                   "and under an older one anybody can replace that image",
                                   configuration.name, image->name),
                       "give the image a hash node, and name its property in sign-images");
      continue;
    }
    for (std::string& path : paths_to_cover(*image)) paths.push_back(std::move(path));
  }
  if (const std::string excess = excess_of(paths); !excess.empty()) {
    diagnostics.warn(fmt::format("{}: {}", configuration.name, excess),
                     "give it fewer images or hashes");
  }
  return paths;
}

Signed sign_node(Node& node, const std::string& path, ByteView message, const Signer& signer) {
  if (!signer.algorithm.empty()) node.set_text("algo", signer.algorithm);
  const Algorithm algorithm =
      parse_algorithm(algorithm_of(node), node.text("padding").value_or(""));
  const std::string key_name = node.text("key-name-hint").value_or("");
  const Key key = signer.key_for(key_name, algorithm);
  node.set("value", FileContent(key.sign(algorithm, message)));
  node.set_text("signer-name", "piggy");
  node.set_text("signer-version", signer.version);
  if (!signer.comment.empty()) node.set_text("comment", signer.comment);
  node.set_number("timestamp", signer.time);
  return {path, path.starts_with("/configurations/"), algorithm, key_name, key};
}

}  // namespace

std::vector<const Node*> images_in(const Node& configuration, const Node& images) {
  std::vector<const Node*> found;
  for (const Property& property : configuration.properties) {
    if (property.name == "description" || property.name == "compatible" ||
        property.name == "default")
      continue;
    for (const std::string& name : configuration.texts(property.name)) {
      const Node* image = images.child(name);
      if (image != nullptr && std::find(found.begin(), found.end(), image) == found.end()) {
        found.push_back(image);
      }
    }
  }
  return found;
}

std::vector<std::string> paths_to_cover(const Node& image) {
  std::vector<std::string> paths = {"/images/" + image.name};
  for (const Node& child : image.children) {
    if (is_hash(child) || child.name == "cipher" || child.name == "dm-verity") {
      paths.push_back(paths[0] + "/" + child.name);
    }
  }
  return paths;
}

std::string excess_of(const std::vector<std::string>& paths) {
  constexpr size_t kMostNodes = 100;
  constexpr size_t kRoomForPaths = 4096;
  size_t size = 0;
  for (const std::string& path : paths) size += path.size() + 1;
  if (paths.size() <= kMostNodes && size <= kRoomForPaths) return "";
  return fmt::format(
      "its signature covers {} nodes with paths of {} bytes, and U-Boot has room for {} and {}",
      paths.size(), size, kMostNodes, kRoomForPaths);
}

Bytes covered_bytes(const Blob& blob, const std::set<std::string>& paths, size_t names_size) {
  Bytes out;
  cover_node(blob.tokens, 0, "", false, paths, out);
  append(out, blob.tokens.back().bytes);
  append(out, blob.names.slice(0, std::min(names_size, blob.names.size())));
  return out;
}

std::vector<Signed> sign(Tree& tree, const Signer& signer, Diagnostics& diagnostics) {
  std::vector<Signed> done;
  for (Node& image : images_of(tree).children) {
    for (Node& node : image.children) {
      if (!is_signature(node)) continue;
      const std::string path = fmt::format("/images/{}/{}", image.name, node.name);
      const ByteView data = data_of(image);
      done.push_back(within(path, [&] { return sign_node(node, path, data, signer); }));
    }
  }
  Node* configurations = tree.root.child("configurations");
  if (configurations == nullptr) return done;

  // No signature covers the properties of another, so one blob serves them all.
  const Bytes flat = flatten_without_data(tree);
  const Blob blob = read_blob(flat);
  for (Node& configuration : configurations->children) {
    for (Node& node : configuration.children) {
      if (!is_signature(node)) continue;
      const std::string path = fmt::format("/configurations/{}/{}", configuration.name, node.name);
      within(path, [&] {
        const auto paths = paths_to_sign(configuration, node, images_of(tree), diagnostics);
        const Bytes message = covered_bytes(blob, {paths.begin(), paths.end()}, blob.names.size());
        done.push_back(sign_node(node, path, message, signer));
        node.set_texts("hashed-nodes", paths);
        node.set_number("hashed-strings", blob.names.size(), 2);  // an offset of 0, and the size
      });
    }
  }
  return done;
}

std::string add_public_key(Tree& u_boot, const Signed& signature, bool is_required) {
  const std::string key_name = signature.key_name.empty() ? "default-key" : signature.key_name;
  if (key_name.find_first_of("/@") != std::string::npos) {
    throw Error(fmt::format("\"{}\" cannot name a key in U-Boot's tree", key_name),
                "choose a name without / and @");
  }
  // U-Boot finds an RSA key by this name, and tries every ECDSA key.
  const std::string name = signature.algorithm.is_rsa() ? "key-" + key_name : key_name;
  Node& node = u_boot.root.ensure_child("signature").ensure_child(name);
  node.set_text("key-name-hint", key_name);
  signature.key.describe_in(node);
  node.set_text("algo", signature.algorithm.name());
  if (is_required) node.set_text("required", signature.is_of_configuration ? "conf" : "image");
  return "/signature/" + name;
}

}  // namespace piggy::image::fit
