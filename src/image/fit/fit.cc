#include "image/fit/fit.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"
#include "image/fdt/device_tree.h"
#include "image/fit/hashes.h"

namespace piggy::image::fit {
namespace {

// A group, an image or a configuration in it, and the hashes and signatures of that.
constexpr size_t kLevelsOfFit = 3;

std::span<const Node> members_of(const Node& root, std::string_view group) {
  const Node* node = root.child_at_any_address(group);
  return node != nullptr ? std::span(node->children) : std::span<const Node>();
}

std::string text_in(const Node& node, std::string_view property) {
  return node.text(property).value_or("");
}

// Names of images, of which the last may lack its zero.
std::vector<std::string> names_in(const Node& node, std::string_view property) {
  std::vector<std::string> names = node.texts(property);
  const std::string_view all = node.value(property).value_or(ByteView()).text();
  names.emplace_back(all.substr(all.rfind('\0') + 1));
  std::erase(names, "");
  return names;
}

// Throws for a property that is there and is no number.
std::optional<uint64_t> number_in(const Node& node, std::string_view property) {
  const std::optional<ByteView> value = node.value(property);
  const std::optional<uint64_t> number = node.number(property);
  if (number || !value) return number;
  throw Error(fmt::format("the property {} of the node \"{}\" has {} bytes, so it is no number",
                          property, node.name, value->size()),
              fmt::format("write it as {} = <0x...> in the source", property));
}

std::vector<Signature> read_signatures(const Node& owner) {
  std::vector<Signature> signatures;
  for (const Node& node : owner.children) {
    if (!is_signature(node)) continue;
    signatures.push_back({node.name, algorithm_of(node), text_in(node, "key-name-hint"),
                          node.value("value").has_value()});
  }
  return signatures;
}

Checksum check_hash(const Node& node, ByteView data) {
  const std::optional<ByteView> stored = node.value("value");
  Checksum checksum{node.name, algorithm_of(node), hex_of(stored.value_or(ByteView()))};
  if (!stored || number_in(node, "uboot-ignore").value_or(0) != 0) return checksum;
  if (const std::optional<Bytes> computed = hash(checksum.algorithm, data)) {
    checksum.verdict = *computed == *stored ? Checksum::Verdict::good : Checksum::Verdict::bad;
  }
  return checksum;
}

void locate_data(const Node& node, ByteView input, size_t tree_size, Image& image) {
  const std::string what = fmt::format("the FIT's image \"{}\"", image.name);
  for (const char* property : {"data-position", "data-offset"}) number_in(node, property);
  const std::optional<uint64_t> size = number_in(node, "data-size");
  if (const std::optional<uint64_t> start = start_outside(node, tree_size); start && size) {
    image.storage = node.value("data-position") ? Storage::at_position : Storage::after_tree;
    image.data = input.slice(*start, *size, what);
  } else if (node.value("data")) {
    image.data = data_of(node);
  } else {
    throw Error(what + " has no data", "give it a data property, and build the FIT again");
  }
}

Image read_image(const Node& node, ByteView input, size_t tree_size) {
  Image image{.name = node.name,
              .description = text_in(node, "description"),
              .type = text_in(node, "type"),
              .architecture = text_in(node, "arch"),
              .os = text_in(node, "os"),
              .compression = text_in(node, "compression"),
              .load = number_in(node, "load"),
              .entry = number_in(node, "entry"),
              .is_encrypted = std::ranges::any_of(node.children, is_cipher),
              .signatures = read_signatures(node)};
  locate_data(node, input, tree_size, image);
  return image;
}

Configuration read_configuration(const Node& node) {
  return {.name = node.name,
          .description = text_in(node, "description"),
          .kernel = text_in(node, "kernel"),
          .ramdisk = text_in(node, "ramdisk"),
          .firmware = text_in(node, "firmware"),
          .device_trees = names_in(node, "fdt"),
          .loadables = names_in(node, "loadables"),
          .signatures = read_signatures(node)};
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
    return fdt::read_outline(checked_view(input), 1).child_at_any_address("images") != nullptr;
  } catch (const Error&) {
    return false;
  }
}

Fit parse(ByteView input) {
  const ByteView tree = checked_view(input);
  const Node root = fdt::read_outline(tree, kLevelsOfFit);
  Fit fit{.description = text_in(root, "description"),
          .time = number_in(root, "timestamp"),
          .tree_size = tree.size(),
          .size = tree.size()};
  const std::span<const Node> images = members_of(root, "images");
  const std::span<const Node> configurations = members_of(root, "configurations");
  if (std::max(images.size(), configurations.size()) > kMaxParts) {
    throw OverLimit(fmt::format("the FIT has more than the limit of {} images or configurations",
                                with_commas(kMaxParts)));
  }

  uint64_t work = 0;
  for (const Node& node : images) {
    Image& image = fit.images.emplace_back(read_image(node, input, tree.size()));
    work += image.data.size() * (std::ranges::count_if(node.children, is_hash) + 1);
    limit_passes(work, input);
    for (const Node& child : node.children) {
      if (is_hash(child)) image.hashes.push_back(check_hash(child, image.data));
    }
    fit.size = std::max<size_t>(fit.size, image.data.end() - input.begin());
  }
  for (const Node& node : configurations) fit.configurations.push_back(read_configuration(node));
  if (const Node* node = root.child_at_any_address("configurations")) {
    fit.default_configuration = text_in(*node, "default");
  }
  return fit;
}

}  // namespace piggy::image::fit
