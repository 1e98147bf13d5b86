// Scripts read this text, so it is mkimage's to the letter, but for control characters.
#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "base/limits.h"
#include "base/text.h"
#include "cli/drop_ins/mkimage.h"

namespace piggy::cli::mkimage {
namespace {

using namespace image::uimage;
using image::fit::Node;
using Text = std::optional<std::string>;

std::string line(std::string_view label, const Text& value, int width) {
  return fmt::format("{:<{}}{}\n", label, width, printable(value.value_or("unavailable")));
}

std::string fit_line(std::string_view label, const Text& value) {
  return "  " + line(label, value, 14);
}

Text time_text(std::optional<uint64_t> seconds) {
  if (!seconds) return std::nullopt;
  const std::time_t time = static_cast<uint32_t>(*seconds);
  std::tm local{};
  char text[64];
  return std::string(
      text, std::strftime(text, sizeof text, "%a %b %e %H:%M:%S %Y", localtime_r(&time, &local)));
}

std::string size_text(size_t size) {
  const auto bytes = static_cast<double>(size);
  return fmt::format("{} Bytes = {:.2f} KiB = {:.2f} MiB", size, bytes / kKiB, bytes / kMiB);
}

constexpr std::string_view unknown_title(Os) { return "Unknown OS"; }
constexpr std::string_view unknown_title(Architecture) { return "Unknown Architecture"; }
constexpr std::string_view unknown_title(Type) { return "Unknown Image"; }
constexpr std::string_view unknown_title(Compression) { return "Unknown Compression"; }

template <class Field>
std::string title_of(std::optional<Field> field) {
  const bool is_known = field && name_of(*field).word != "unknown";
  return std::string(is_known ? name_of(*field).title : unknown_title(Field{}));
}

template <class Field>
std::optional<Field> field_of(const Node& image, std::string_view property,
                              std::string_view fallback = {}) {
  const std::string word = lower_case(image.text(property).value_or(std::string(fallback)));
  return named<Field>(word == "ppc" ? "powerpc" : word);
}

std::string address_line(std::string_view label, std::optional<uint64_t> address) {
  return fit_line(label, address ? Text(fmt::format("{:#010x}", *address)) : std::nullopt);
}

std::string check_lines(const Node& node, const std::string& kind) {
  const Text algorithm = node.text("algo");
  if (!algorithm) return fit_line(kind + " algo:", "invalid/unsupported");
  const Text key = node.text("key-name-hint");
  std::string text = fit_line(kind + " algo:", *algorithm + (key ? ":" + *key : "") +
                                                   (node.value("required") ? " (required)" : ""));
  if (node.value("padding")) text += fit_line(kind + " padding:", node.text("padding"));
  const std::optional<ByteView> value = node.value("value");
  text += fit_line(kind + " value:", value ? Text(hex_of(*value)) : std::nullopt);
  if (key) text += fit_line("Timestamp:", time_text(node.number("timestamp")));
  return text;
}

std::string checks_of(const Node& owner) {
  std::string text;
  for (const Node& node : owner.children) {
    if (image::fit::is_hash(node)) text += check_lines(node, "Hash");
    if (image::fit::is_signature(node)) text += check_lines(node, "Sign");
  }
  return text;
}

std::string image_lines(const Node& image, const Text& time) {
  constexpr Type kFpga{29};
  const std::optional<Type> type = field_of<Type>(image, "type");
  const auto is = [&](std::initializer_list<Type> types) {
    return std::find(types.begin(), types.end(), type) != types.end();
  };
  std::string text =
      fit_line("Description:", image.text("description")) + fit_line("Created:", time) +
      fit_line("Type:", title_of(type)) +
      fit_line("Compression:", title_of(field_of<Compression>(image, "compression", "none"))) +
      fit_line("Data Size:", size_text(image.value("data").value_or(ByteView()).size()));
  if (is({Type::kernel, Type::standalone, Type::ramdisk, Type::firmware, Type::flat_dt})) {
    text += fit_line("Architecture:", title_of(field_of<Architecture>(image, "arch")));
  }
  if (is({Type::kernel, Type::ramdisk, Type::firmware})) {
    text += fit_line("OS:", title_of(field_of<Os>(image, "os")));
  }
  if (is({Type::kernel, Type::standalone, Type::firmware, Type::ramdisk, kFpga}) ||
      (type == Type::flat_dt && image.number("load"))) {
    text += address_line("Load Address:", image.number("load"));
  }
  if (is({Type::kernel, Type::standalone, Type::ramdisk})) {
    text += address_line("Entry Point:", image.number("entry"));
  }
  return text + checks_of(image);
}

std::string configuration_lines(const Node& configuration) {
  constexpr std::pair<std::string_view, std::string_view> kImages[] = {{"ramdisk", "Init Ramdisk:"},
                                                                       {"firmware", "Firmware:"},
                                                                       {"fdt", "FDT:"},
                                                                       {"fpga", "FPGA:"},
                                                                       {"loadables", "Loadables:"}};
  std::string text = fit_line("Description:", configuration.text("description")) +
                     fit_line("Kernel:", configuration.text("kernel"));
  for (auto [property, label] : kImages) {
    for (const std::string& name : configuration.texts(property)) {
      text += fit_line(std::exchange(label, ""), name);
      if (property != "fdt" && property != "loadables") break;
    }
  }
  return text + checks_of(configuration);
}

}  // namespace

std::string listing_of(const Parsed& uimage) {
  const Header& header = uimage.header;
  const auto field = [](std::string_view label, const Text& value) {
    return line(label, value, 14);
  };
  std::string text =
      field("Image Name:", header.name) + field("Created:", time_text(header.time)) +
      field("Image Type:", fmt::format("{} {} {} ({})", title_of<Architecture>(header.architecture),
                                       title_of<Os>(header.os), title_of<Type>(header.type),
                                       title_of<Compression>(header.compression))) +
      field("Data Size:", size_text(uimage.size - kHeaderSize)) +
      field("Load Address:", fmt::format("{:08x}", header.load)) +
      field("Entry Point:", fmt::format("{:08x}", header.entry));
  if (!has_size_list(header.type)) return text;
  text += "Contents:\n";
  for (size_t index = 0; index < uimage.parts.size(); ++index) {
    const ByteView part = uimage.parts[index];
    text += fmt::format("   Image {}: {}\n", index, size_text(part.size()));
    if (header.type == Type::script && index > 0) {
      text += fmt::format("    Offset = {:#010x}\n", part.origin());
    }
  }
  return text;
}

std::string listing_of(const image::fit::Tree& tree) {
  const Text time = time_text(tree.root.number("timestamp"));
  std::string text =
      line("FIT description:", tree.root.text("description"), 17) + line("Created:", time, 17);
  size_t index = 0;
  for (const Node& image : image::fit::images_of(tree).children) {
    text += fmt::format(" Image {} ({})\n", index++, printable(image.name));
    text += image_lines(image, time);
  }
  const Node* configurations = tree.root.child("configurations");
  if (configurations == nullptr) return text;
  if (const Text name = configurations->text("default")) {
    text += fmt::format(" Default Configuration: '{}'\n", printable(*name));
  }
  index = 0;
  for (const Node& configuration : configurations->children) {
    text += fmt::format(" Configuration {} ({})\n", index++, printable(configuration.name));
    text += configuration_lines(configuration);
  }
  return text;
}

}  // namespace piggy::cli::mkimage
