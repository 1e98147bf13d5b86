#include "image/fit/fit.h"

#include <fmt/core.h>
#include <libdeflate.h>
#include <openssl/evp.h>

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"
#include "image/fdt/device_tree.h"
#include "image/fdt/fdt_node.h"

namespace piggy::image::fit {
namespace {

// The polynomial 0x1021, starting from 0.
uint16_t crc16_ccitt(ByteView data) {
  unsigned crc = 0;
  for (const uint8_t byte : data) {
    unsigned top = (crc >> 8 ^ byte) & 0xff;
    top ^= top >> 4;
    crc = (crc << 8 ^ top << 12 ^ top << 5 ^ top) & 0xffff;
  }
  return crc;
}

std::vector<Node> children_of(const Node& parent, std::string_view name) {
  const std::optional<Node> node = parent.child(name);
  return node ? node->children() : std::vector<Node>{};
}

// U-Boot knows hash and signature nodes by the start of their names.
std::vector<Node> nodes_starting(const Node& parent, std::string_view start) {
  std::vector<Node> nodes = parent.children();
  std::erase_if(nodes, [&](const Node& node) { return !node.name().starts_with(start); });
  return nodes;
}

std::vector<Signature> read_signatures(const Node& parent) {
  std::vector<Signature> signatures;
  for (const Node& node : nodes_starting(parent, "signature")) {
    signatures.push_back({std::string(node.name()), node.text("algo"), node.text("key-name-hint"),
                          node.property("value").has_value()});
  }
  return signatures;
}

Checksum check_hash(const Node& node, ByteView data) {
  const std::optional<ByteView> stored = node.property("value");
  Checksum checksum{std::string(node.name()), node.text("algo"),
                    hex_of(stored.value_or(ByteView()))};
  if (!stored || node.number("uboot-ignore").value_or(0) != 0) return checksum;
  if (const std::optional<Bytes> computed = hash(checksum.algorithm, data)) {
    checksum.verdict = *computed == *stored ? Checksum::Verdict::good : Checksum::Verdict::bad;
  }
  return checksum;
}

void locate_data(const Node& node, ByteView input, size_t tree_size, Image& image) {
  const std::string what = fmt::format("the FIT's image \"{}\"", image.name);
  const std::optional<uint64_t> position = node.number("data-position");
  const std::optional<uint64_t> offset = node.number("data-offset");
  const std::optional<uint64_t> size = node.number("data-size");
  if (size && (position || offset)) {
    image.storage = position ? Storage::at_position : Storage::after_tree;
    const uint64_t start = position ? *position : align_up(tree_size, 4) + offset.value_or(0);
    image.data = input.slice(start, *size, what);
  } else if (const std::optional<ByteView> data = node.property("data")) {
    image.data = input.slice(data->origin(), data->size(), what);
  } else {
    throw Error(what + " has no data", "give it a data property, and build the FIT again");
  }
}

Image read_image(const Node& node, ByteView input, size_t tree_size) {
  Image image{.name = std::string(node.name()),
              .description = node.text("description"),
              .type = node.text("type"),
              .architecture = node.text("arch"),
              .os = node.text("os"),
              .compression = node.text("compression"),
              .load = node.number("load"),
              .entry = node.number("entry"),
              .is_encrypted = !nodes_starting(node, "cipher").empty(),
              .signatures = read_signatures(node)};
  locate_data(node, input, tree_size, image);
  return image;
}

Configuration read_configuration(const Node& node) {
  return {std::string(node.name()), node.text("description"), node.text("kernel"),
          node.text("ramdisk"),     node.text("firmware"),    node.texts("fdt"),
          node.texts("loadables"),  read_signatures(node)};
}

void review_names(const Fit& fit, Diagnostics& diagnostics) {
  std::vector<std::string> names;
  const auto note = [&](const std::string& name) {
    if (name.find('@') != std::string::npos) names.push_back(name);
  };
  for (const Image& image : fit.images) {
    note(image.name);
    for (const Checksum& each : image.hashes) note(each.covers);
    for (const Signature& each : image.signatures) note(each.node);
  }
  for (const Configuration& configuration : fit.configurations) {
    note(configuration.name);
    for (const Signature& each : configuration.signatures) note(each.node);
  }
  if (names.empty()) return;
  std::string mended = names[0];
  std::ranges::replace(mended, '@', '-');
  diagnostics.warn(
      fmt::format("a U-Boot that checks signatures refuses a node name with @, as in \"{}\"{}",
                  names[0], names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : ""),
      fmt::format("write \"{}\" in the source", mended));
}

// U-Boot takes firmware in any place.
void review_types(const Fit& fit, const Configuration& configuration, Diagnostics& diagnostics) {
  const auto expect = [&](const std::string& name, std::string_view property,
                          std::string_view type) {
    const Image* image = fit.image(name);
    if (image == nullptr) return;
    const std::string found = lower_case(image->type);
    if (found.starts_with(type) || found == "firmware" || found == "tee" || found == "tfa-bl31")
      return;
    diagnostics.warn(
        fmt::format("the configuration \"{}\" has \"{}\" as its {}, but U-Boot wants the type {} "
                    "there, not \"{}\"",
                    configuration.name, name, property, type, image->type));
  };
  expect(configuration.kernel, "kernel", "kernel");
  expect(configuration.ramdisk, "ramdisk", "ramdisk");
  for (const std::string& name : configuration.device_trees) expect(name, "fdt", "flat_dt");
}

void review_references(const Fit& fit, Diagnostics& diagnostics) {
  if (!fit.default_configuration.empty() && fit.configuration() == nullptr) {
    diagnostics.warn(fmt::format("the default configuration \"{}\" is not in the FIT",
                                 fit.default_configuration));
  }
  for (const Configuration& configuration : fit.configurations) {
    review_types(fit, configuration, diagnostics);
    for (const std::string& name : configuration.images()) {
      if (fit.image(name) != nullptr) continue;
      diagnostics.warn(fmt::format("the configuration \"{}\" names \"{}\", which is not in the FIT",
                                   configuration.name, name));
      break;
    }
  }
}

}  // namespace

std::vector<std::string> Configuration::images() const {
  std::vector<std::string> names = {kernel, ramdisk, firmware};
  names.insert(names.end(), device_trees.begin(), device_trees.end());
  names.insert(names.end(), loadables.begin(), loadables.end());
  std::erase(names, "");
  return names;
}

const Image* Fit::image(std::string_view name) const {
  const auto found = std::ranges::find(images, name, &Image::name);
  return found != images.end() ? &*found : nullptr;
}

const Configuration* Fit::configuration(std::string_view name) const {
  if (name.empty()) name = default_configuration;
  const auto found = name.empty() ? configurations.begin()
                                  : std::ranges::find(configurations, name, &Configuration::name);
  return found != configurations.end() ? &*found : nullptr;
}

bool is_fit(ByteView input) {
  try {
    const Bytes tree = checked_tree(input);
    return Node(tree).child("images").has_value();
  } catch (const Error&) {
    return false;
  }
}

Fit parse(ByteView input) {
  const Bytes tree = checked_tree(input);
  const Node root(tree);
  Fit fit{.description = root.text("description"),
          .time = root.number("timestamp"),
          .tree_size = tree.size(),
          .size = tree.size()};
  const std::vector<Node> images = children_of(root, "images");
  const std::vector<Node> configurations = children_of(root, "configurations");
  if (std::max(images.size(), configurations.size()) > kMaxParts) {
    throw OverLimit(fmt::format("the FIT has more than the limit of {} images or configurations",
                                with_commas(kMaxParts)));
  }

  uint64_t work = 0;
  for (const Node& node : images) {
    Image& image = fit.images.emplace_back(read_image(node, input, tree.size()));
    const std::vector<Node> hashes = nodes_starting(node, "hash");
    work += image.data.size() * (hashes.size() + 1);
    if (work > kMaxPasses * input.size()) {
      throw OverLimit(
          fmt::format("the FIT's images and hashes cover it more than the limit of {} "
                      "times",
                      kMaxPasses));
    }
    for (const Node& each : hashes) image.hashes.push_back(check_hash(each, image.data));
    fit.size = std::max<size_t>(fit.size, image.data.end() - input.begin());
  }
  for (const Node& node : configurations) fit.configurations.push_back(read_configuration(node));
  if (const auto node = root.child("configurations")) {
    fit.default_configuration = node->text("default");
  }
  return fit;
}

std::optional<Bytes> hash(std::string_view algorithm, ByteView data) {
  if (algorithm == "crc16-ccitt") return bytes_of(Be16(crc16_ccitt(data))).copy();
  if (algorithm == "crc32") {
    return bytes_of(Be32(libdeflate_crc32(0, data.data(), data.size()))).copy();
  }
  for (const char* name : {"md5", "sha1", "sha256", "sha384", "sha512"}) {
    if (algorithm != name) continue;
    Bytes digest(EVP_MAX_MD_SIZE);
    size_t size = 0;
    if (EVP_Q_digest(nullptr, name, nullptr, data.data(), data.size(), digest.data(), &size) == 0) {
      throw Error(fmt::format("OpenSSL does not compute {}", name));
    }
    digest.resize(size);
    return digest;
  }
  return std::nullopt;
}

void review(const Fit& fit, Diagnostics& diagnostics) {
  review_names(fit, diagnostics);
  review_references(fit, diagnostics);
}

}  // namespace piggy::image::fit
