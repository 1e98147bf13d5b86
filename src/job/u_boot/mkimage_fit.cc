// mkimage's FITs: from a source, from the flags alone, or the one that is there, signed again.
#include <fmt/core.h>

#include <filesystem>
#include <map>

#include "base/destination.h"
#include "base/process.h"
#include "base/text.h"
#include "image/fit/fit.h"
#include "job/u_boot/dtc.h"
#include "job/u_boot/keys.h"
#include "job/u_boot/mkimage.h"
#include "job/u_boot/uimage.h"

namespace piggy::job::mkimage {
namespace {

namespace fit = image::fit;
using fit::Algorithm;
using fit::Key;
using fit::Node;
using fit::Signed;
using fit::Tree;
using image::uimage::name_of;

bool has_key(const Request& request) {
  return !request.key_folder.empty() || !request.key_file.empty();
}

Node signature_node(const Request& request, std::string name) {
  if (request.key_name.empty() || request.algorithm.empty()) {
    throw UsageError("a signature needs the key's name and the algorithm",
                     "give both, as in -g dev -o sha256,rsa2048");
  }
  Node node{std::move(name)};
  node.set_text("algo", request.algorithm);
  node.set_text("key-name-hint", request.key_name);
  return node;
}

Node image_node(const Request& request, std::string name, std::string_view type,
                const std::string& path) {
  Node image{std::move(name)};
  image.set_text("type", type);
  image.set_text("arch", name_of(request.header.architecture).word);
  image.set("data", read_file(path));
  if (request.origin == Origin::automatic_with_signed_configurations) {
    // The data is no safer than this hash, so it is the signature's own.
    image.ensure_child("hash-1").set_text("algo", fit::parse_algorithm(request.algorithm).hash);
  } else if (!request.key_name.empty()) {
    image.children.push_back(signature_node(request, "signature-1"));
  } else {
    image.ensure_child("hash-1").set_text("algo", "crc32");
  }
  return image;
}

// One image, and a configuration for each device tree.
Tree auto_tree(const Request& request) {
  const image::uimage::Header& header = request.header;
  const image::uimage::Name type = name_of(header.type);
  const std::string main_name = fmt::format("{}-1", type.word);
  const unsigned cells = std::max(header.load, header.entry) > UINT32_MAX ? 2 : 1;

  Node base{"conf-1"};
  base.set_text(header.type == image::uimage::Type::kernel_noload ? "kernel" : type.word,
                main_name);
  if (!request.ramdisk.empty()) base.set_text("ramdisk", "ramdisk-1");
  if (request.origin == Origin::automatic_with_signed_configurations) {
    base.children.push_back(signature_node(request, "signature-1"));
  }

  Node main = image_node(request, main_name, type.word, request.data.value_or(""));
  main.set_text("description", header.name);
  main.set_text("os", name_of(header.os).word);
  main.set_text("compression", name_of(header.compression).word);
  main.set_number("load", header.load, cells);
  main.set_number("entry", header.entry, cells);
  Node images{"images", {}, {main}};
  Node configurations{"configurations"};
  configurations.set_text("default", base.name);

  for (const std::string& path : request.device_trees) {
    const size_t number = configurations.children.size() + 1;
    const std::string description = std::filesystem::path(path).stem();
    Node& tree = images.children.emplace_back(
        image_node(request, fmt::format("fdt-{}", number), "flat_dt", path));
    tree.set_text("description", description);
    tree.set_text("compression", "none");
    Node& configuration = configurations.children.emplace_back(base);
    configuration.name = fmt::format("conf-{}", number);
    configuration.set_text("description", description);
    configuration.set_text("loadables", main_name);
    configuration.set_text("fdt", tree.name);
  }
  if (configurations.children.empty()) configurations.children.push_back(base);
  if (!request.ramdisk.empty()) {
    if (images.child("ramdisk-1") != nullptr) throw UsageError("-i does not go with -T ramdisk");
    images.children.emplace_back(image_node(request, "ramdisk-1", "ramdisk", request.ramdisk))
        .set_text("os", name_of(header.os).word);
  }

  Tree tree{{"", {}, {images, configurations}}};
  tree.root.set_text("description", fmt::format("{} image with one or more FDT blobs", type.title));
  tree.root.set_text("creator", "piggy " PIGGY_VERSION);
  tree.root.set_number("#address-cells", cells);
  return tree;
}

// Going on would ship in the clear what was meant to be secret.
void refuse_to_encrypt(const Tree& tree, const Request& request) {
  for (const Node& image : fit::images_of(tree).children) {
    for (const Node& child : image.children) {
      if (!child.name.starts_with("cipher") || image.value("data-size-unciphered")) continue;
      const std::string cause =
          fmt::format("/images/{}: piggy does not encrypt images", image.name);
      if (can_be_read_again(request.origin == Origin::source ? request.source : request.image)) {
        throw Unsupported(cause, "use U-Boot's mkimage for a FIT with cipher nodes");
      }
      throw Error(cause, "U-Boot's mkimage can take over if it is given a file, and not a pipe");
    }
  }
}

std::vector<Signed> sign_tree(Tree& tree, const Request& request, std::vector<std::string>& inputs,
                              Diagnostics& diagnostics) {
  std::map<std::string, Key> keys;
  const auto key_for = [&](const std::string& name, const Algorithm& algorithm) {
    std::string path = request.key_file;
    if (path.empty()) {
      if (name.empty()) throw Error("it has no key-name-hint", "add one, or give the key with -G");
      path = fmt::format("{}/{}.{}", request.key_folder, name, algorithm.is_rsa() ? "key" : "pem");
    }
    if (!keys.contains(path)) keys.emplace(path, read_key(path, read_file(path).bytes()));
    inputs.push_back(path);
    return keys.at(path);
  };
  std::vector<Signed> signatures =
      fit::sign(tree, {key_for, request.algorithm, request.comment, PIGGY_VERSION, time_stamp()},
                diagnostics);
  if (signatures.empty()) {
    diagnostics.warn("nothing is signed, because the FIT has no signature node",
                     "add one to each configuration, or use -f auto-conf");
  }
  return signatures;
}

// The tree views `blob`.
Tree read_source(const Request& request, FileContent& blob, std::vector<std::string>& inputs,
                 Diagnostics& diagnostics) {
  if (request.origin == Origin::source) {
    CompiledTree compiled = compile_tree(request.source, request.dtc_options);
    blob = compiled.blob;
    inputs = std::move(compiled.included);
    inputs.push_back(request.source);
    return within(request.source, [&] { return fit::read_with_data(blob.bytes()); });
  }
  if (request.origin != Origin::image) {
    inputs = request.device_trees;
    inputs.insert(inputs.end(), {request.data.value_or(""), request.ramdisk});
    return auto_tree(request);
  }
  blob = read_file(request.image);
  Tree tree = within(request.image, [&] { return fit::read_with_data(blob.bytes()); });
  const uint8_t* end = blob.bytes().from(tree.stored_size).begin();
  for (const Node& image : fit::images_of(tree).children) {
    end = std::max(end, image.value("data").value_or(ByteView()).end());
  }
  if (const ByteView rest(end, blob.bytes().end() - end); !image::is_padding(rest)) {
    diagnostics.warn(
        fmt::format("the {} after the FIT's end are left out", human_size(rest.size())));
  }
  return tree;
}

}  // namespace

WrittenFit write_fit(const Request& request, Diagnostics& diagnostics) {
  FileContent blob;
  std::vector<std::string> inputs;
  Tree tree = read_source(request, blob, inputs, diagnostics);
  refuse_to_encrypt(tree, request);
  if (request.origin != Origin::image || request.renews_time) {
    tree.root.set_number("timestamp", time_stamp());
  }
  fit::review_source(tree, diagnostics);
  fit::fill_hashes(tree);
  const std::vector<Signed> signatures =
      has_key(request) ? sign_tree(tree, request, inputs, diagnostics) : std::vector<Signed>{};
  const Bytes made = fit::lay_out(tree, request.layout);
  if (request.origin == Origin::image && !has_key(request)) {
    for (const std::string& path : fit::broken_signatures(blob.bytes(), made)) {
      diagnostics.warn(path + " no longer holds", "sign it again, with -k or -G");
    }
  }

  std::optional<KeyedTree> u_boot;
  if (!request.key_destination.empty() && !signatures.empty()) {
    u_boot = with_public_keys(request.key_destination, signatures, request.keys_are_required);
  } else if (!request.key_destination.empty()) {
    diagnostics.warn(fmt::format("nothing is signed, so {} gets no key", request.key_destination));
  }
  std::vector<FileToWrite> files = {{request.image, {{0, made}}}};
  std::vector<std::string> outputs = {request.image};
  if (u_boot) {
    files.push_back({request.key_destination, {{0, u_boot->bytes}}});
    outputs.push_back(request.key_destination);
  }
  require_separate(outputs, inputs);
  write_files(files);

  WrittenFit written = {blob, std::move(tree)};
  if (!signatures.empty() && signatures.back().is_of_configuration) {
    written.signature_node = signatures.back().path;
    if (u_boot) written.key_node = u_boot->last_node;
  }
  return written;
}

}  // namespace piggy::job::mkimage
