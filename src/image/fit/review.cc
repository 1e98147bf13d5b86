// What U-Boot would refuse or hang on in a FIT. An image's fields are those of a uImage's header,
// so its payload gets the same review.
#include <fmt/core.h>

#include "base/text.h"
#include "image/fdt/device_tree.h"
#include "image/fit/fit.h"
#include "image/fit/make.h"
#include "image/fit/signature.h"
#include "image/uimage/uimage.h"

namespace piggy::image::fit {
namespace {

using uimage::Architecture, uimage::Compression, uimage::Os, uimage::Type;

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
  if (!field) diagnostics.warn(fmt::format("U-Boot knows no {} \"{}\"", property, *word));
  return field;
}

std::string word_of(const Node& image, std::string_view property) {
  return lower_case(image.text(property).value_or(""));
}

bool is_compressed(const Node& image) {
  const std::string label = word_of(image, "compression");
  return !label.empty() && label != "none";
}

// An image with an address of its own has gone there by the time that the kernel moves, and a
// compressed tree has been unpacked to the heap.
bool is_used_in_place(const Node& image) {
  const std::string type = word_of(image, "type");
  return image.number("load").value_or(0) == 0 &&
         (type == "ramdisk" || (type == "flat_dt" && !is_compressed(image)));
}

void review_what_follows(const Tree& tree, const Node& kernel, Diagnostics& diagnostics) {
  const Node* configurations = tree.root.child("configurations");
  if (configurations == nullptr) return;
  for (const Node& configuration : configurations->children) {
    if (configuration.text("kernel") != kernel.name) continue;
    for (const Node* image : images_in(configuration, images_of(tree))) {
      if (image <= &kernel || !is_used_in_place(*image)) continue;
      diagnostics.warn(
          fmt::format("U-Boot from 2024.04 on moves an arm64 kernel_noload image up to a 2 MiB "
                      "boundary, over \"{}\", which follows it",
                      image->name),
          "make the kernel the last image, as piggy fit does; or give --load, with --type kernel");
      return;
    }
  }
}

void review_fields(const Node& image, Diagnostics& diagnostics) {
  review_address(image, "load", diagnostics);
  review_address(image, "entry", diagnostics);
  const auto type = field_of<Type>(image, "type", diagnostics);
  const auto architecture = field_of<Architecture>(image, "arch", diagnostics);
  const auto os = field_of<Os>(image, "os", diagnostics);
  const auto label = field_of<Compression>(image, "compression", diagnostics);
  const auto load = image.number("load");
  const auto entry = image.number("entry");
  const ByteView data = data_of(image);
  if (!type || data.empty() || image.child("cipher") != nullptr) return;

  if (type == Type::kernel || type == Type::kernel_noload) {
    if (!architecture || !os || (type == Type::kernel && (!load || !entry))) {
      diagnostics.warn("U-Boot starts no kernel that lacks arch, os, load or entry");
    } else if (!load || !entry) {
      diagnostics.warn("U-Boot before 2026.10 starts no kernel that lacks load or entry",
                       "add load = <0>; entry = <0>;");
    }
  }
  if (type == Type::ramdisk && !image.value("os")) {
    diagnostics.warn("U-Boot takes no ramdisk that lacks os", "add os = \"linux\";");
  }
  // Source is always a mistake. Anything else may be a vendor's own format, and draws a warning.
  if (type == Type::flat_dt && !is_compressed(image) && data.find("/dts-v1/")) checked_view(data);

  const uimage::Payload payload = uimage::glance_at(data, *type);
  const Architecture likely = payload.is_arm64 ? Architecture::arm64 : Architecture::arm;
  uimage::review({os.value_or(Os::linux_kernel), architecture.value_or(likely), *type,
                  label.value_or(Compression::none), load.value_or(entry.value_or(0)),
                  entry.value_or(load.value_or(0))},
                 payload, diagnostics, Severity::warning, uimage::Form::fit);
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

void review(const Fit& fit, Diagnostics& diagnostics) {
  review_names(fit, diagnostics);
  review_references(fit, diagnostics);
}

bool slides_up(const Node& image) {
  return word_of(image, "type") == "kernel_noload" && word_of(image, "arch") == "arm64" &&
         word_of(image, "os") == "linux" && !is_compressed(image);
}

void review_image(const Tree& tree, const Node& image, Diagnostics& diagnostics) {
  const std::string path = "/images/" + image.name;
  Diagnostics found;
  within(path, [&] { review_fields(image, found); });
  if (slides_up(image)) review_what_follows(tree, image, found);
  for (Diagnostic each : found.all()) {
    each.message.insert(0, path + ": ");
    diagnostics.add(std::move(each));
  }
}

void review_source(Tree tree, Diagnostics& diagnostics) {
  if (!tree.root.value("description")) {
    diagnostics.warn("U-Boot refuses a FIT whose root has no description",
                     "add description = \"...\"; before the images");
  }
  review(parse(flatten_without_data(tree)), diagnostics);
  for (const Node& image : images_of(tree).children) review_image(tree, image, diagnostics);
}

}  // namespace piggy::image::fit
