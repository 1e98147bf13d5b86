#include "image/fit_make.h"

#include <fmt/core.h>

#include <bit>

#include "base/limits.h"
#include "base/parallel.h"
#include "base/text.h"
#include "image/device_tree.h"
#include "image/fit.h"
#include "image/uimage.h"

namespace piggy::image::fit {
namespace {

ByteView data_of(const Node& image) { return image.value("data").value_or(ByteView()); }

// As in U-Boot, a position counts before an offset, and both before `data`.
void take_in_data(Node& image, ByteView input, size_t tree_size) {
  std::optional<uint64_t> start = image.number("data-position");
  if (const auto offset = image.number("data-offset"); offset && !start) {
    start = align_up(tree_size, 4) + *offset;
  }
  if (start) {
    const std::optional<uint64_t> size = image.number("data-size");
    if (!size) throw Error("it says where its data is, but has no data-size");
    image.set("data", {{}, input.slice(*start, *size, "its data")});
  }
  if (!image.value("data")) throw Error("it has no data", "add data = /incbin/(\"FILE\");");
  for (const char* property : {"data-position", "data-offset", "data-size"}) image.remove(property);
}

// dtc reads <20008000> as decimal, which gives a number that is round only in decimal.
void review_address(const Node& image, std::string_view property, Diagnostics& diagnostics) {
  const uint64_t address = image.number(property).value_or(0);
  if (address % 1000 == 0 && address % 4096 != 0) {
    diagnostics.warn(fmt::format("{} is {:#x}, which is {} in decimal", property, address, address),
                     fmt::format("if hex was meant, write {} = <0x{}>;", property, address));
  }
}

template <class Field>
std::optional<Field> field_of(const Node& image, std::string_view property,
                              Diagnostics& diagnostics) {
  const std::optional<std::string> word = image.text(property);
  if (!word) return std::nullopt;
  const std::optional<Field> field = uimage::named<Field>(lower_case(*word));
  if (!field) {
    diagnostics.warn(fmt::format("U-Boot 2023.01 knows no {} \"{}\"", property, *word));
  }
  return field;
}

// Source is always a mistake. Anything else may be a vendor's own format.
void review_device_tree(ByteView data, Diagnostics& diagnostics) {
  try {
    checked_tree(data);
  } catch (const Error& error) {
    if (data.find("/dts-v1/")) throw;
    diagnostics.warn(error.diagnostic().message, error.diagnostic().help);
  }
}

void review_image(const Node& image, Diagnostics& diagnostics) {
  using namespace uimage;
  review_address(image, "load", diagnostics);
  review_address(image, "entry", diagnostics);
  const auto type = field_of<Type>(image, "type", diagnostics);
  const auto architecture = field_of<Architecture>(image, "arch", diagnostics);
  const auto os = field_of<Os>(image, "os", diagnostics);
  const auto label = field_of<Compression>(image, "compression", diagnostics);
  if (!type || data_of(image).empty() || image.child("cipher") != nullptr) return;

  const Compression compression = label.value_or(Compression::none);
  if (type == Type::flat_dt && compression == Compression::none) {
    review_device_tree(data_of(image), diagnostics);
  }
  if (type != Type::kernel && type != Type::kernel_noload) return;
  const auto load = image.number("load");
  const auto entry = image.number("entry");
  if (!architecture || !os || !load || !entry) {
    diagnostics.warn("U-Boot starts no kernel that lacks arch, os, load or entry");
    return;
  }
  uimage::review({*os, *architecture, *type, compression, *load, *entry}, glance_at(data_of(image)),
                 diagnostics);
}

// With fdt_high=0xffffffff, U-Boot hands the kernel a device tree where it lies in the FIT. The
// kernel hangs without a word on one that is not 8-byte aligned. On ARM it also drops an initrd
// whose last page holds the device tree.
uint64_t alignment_of(const Node& image, const Node* previous) {
  if (image.text("type") != "flat_dt") return 4;
  return previous != nullptr && previous->text("type") == "ramdisk" ? 4 * kKiB : 8;
}

Bytes lay_out_embedded(Tree& tree) {
  const Node* previous = nullptr;
  for (Node& image : images_of(tree).children) {
    for (Property& property : image.properties) {
      if (property.name == "data") property.alignment = alignment_of(image, previous);
    }
    previous = &image;
  }
  return flatten(tree);
}

}  // namespace

const Node& images_of(const Tree& tree) {
  const Node* images = tree.root.child("images");
  if (images == nullptr) throw Error("this is not a FIT: the tree has no /images node");
  return *images;
}

Node& images_of(Tree& tree) { return const_cast<Node&>(images_of(std::as_const(tree))); }

Tree read_with_data(ByteView input) {
  Tree tree = read_tree(input);
  uint64_t work = 0;
  for (Node& image : images_of(tree).children) {
    within("/images/" + image.name, [&] { take_in_data(image, input, tree.stored_size); });
    work += data_of(image).size() * (image.children.size() + 1);
  }
  if (work > kMaxPasses * input.size()) {
    throw OverLimit(fmt::format(
        "the FIT's images and hashes cover it more than the limit of {} times", kMaxPasses));
  }
  return tree;
}

void fill_hashes(Tree& tree, unsigned threads) {
  std::vector<std::pair<const Node*, Node*>> jobs;
  for (Node& image : images_of(tree).children) {
    for (Node& child : image.children) {
      if (is_hash(child)) jobs.emplace_back(&image, &child);
    }
  }
  parallel_for(jobs.size(), threads, [&](size_t index) {
    const auto [image, node] = jobs[index];
    const std::string algorithm = node->text("algo").value_or("");
    std::optional<Bytes> value = hash(algorithm, data_of(*image));
    if (!value) {
      throw Error(fmt::format("/images/{}/{}: \"{}\" is not a hash algorithm", image->name,
                              node->name, algorithm),
                  "set algo to crc16-ccitt, crc32, md5, sha1, sha256, sha384 or sha512");
    }
    node->set("value", FileContent(std::move(*value)));
  });
}

Bytes flatten_without_data(Tree& tree) {
  std::vector<FileContent> data;
  std::vector<Property*> properties;
  for (Node& image : images_of(tree).children) {
    for (Property& property : image.properties) {
      if (property.name != "data") continue;
      properties.push_back(&property);
      data.push_back(std::exchange(property.value, {}));
    }
  }
  Bytes blob = flatten(tree);
  for (size_t index = 0; index < data.size(); ++index) properties[index]->value = data[index];
  return blob;
}

void review_source(Tree tree, Diagnostics& diagnostics) {
  if (!tree.root.value("description")) {
    diagnostics.warn("U-Boot refuses a FIT whose root has no description",
                     "add description = \"...\"; before the images");
  }
  review(parse(flatten_without_data(tree)), diagnostics);
  for (const Node& image : images_of(tree).children) {
    const std::string path = "/images/" + image.name;
    Diagnostics found;
    within(path, [&] { review_image(image, found); });
    for (Diagnostic each : found.all()) {
      each.message.insert(0, path + ": ");
      diagnostics.add(std::move(each));
    }
  }
}

Bytes lay_out(Tree tree, const Layout& layout) {
  if (!layout.is_external) return lay_out_embedded(tree);
  if (!std::has_single_bit(layout.alignment) || layout.alignment > kGiB) {
    throw UsageError(
        fmt::format("the alignment {:#x} is not a power of two up to 1 GiB", layout.alignment));
  }
  std::vector<std::pair<uint64_t, FileContent>> pieces;
  uint64_t size = 0;
  uint64_t tree_alignment = layout.alignment;
  const Node* previous = nullptr;
  for (Node& image : images_of(tree).children) {
    const uint64_t alignment = alignment_of(image, std::exchange(previous, &image));
    const uint64_t offset = align_up(size, alignment);
    tree_alignment = std::max(tree_alignment, alignment);
    pieces.emplace_back(offset, image.remove("data"));
    const size_t length = pieces.back().second.bytes().size();
    image.set_number(layout.position != 0 ? "data-position" : "data-offset",
                     layout.position + offset);
    image.set_number("data-size", length);
    size = align_up(offset + length, std::max<uint64_t>(layout.alignment, 4));
  }
  Bytes out = flatten(tree, layout.position != 0 ? layout.alignment : tree_alignment);
  if (layout.position != 0 && layout.position < out.size()) {
    throw Error(fmt::format("the data cannot start at {:#x}, inside the tree", layout.position),
                fmt::format("give a position of {:#x} or more", out.size()));
  }
  const uint64_t start = std::max<uint64_t>(layout.position, out.size());
  if (start > kMaxFileSize || start + size > kMaxFileSize) {
    throw Error(fmt::format("the FIT would be over the limit of {}", human_size(kMaxFileSize)));
  }
  out.reserve(start + size);
  for (const auto& [offset, data] : pieces) {
    out.resize(start + offset);
    append(out, data.bytes());
  }
  out.resize(start + size);
  return out;
}

}  // namespace piggy::image::fit
