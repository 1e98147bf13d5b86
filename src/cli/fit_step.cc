#include "cli/fit_step.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <filesystem>

#include "base/text.h"
#include "cli/fit_keys.h"
#include "cli/uimage_step.h"
#include "image/fdt/device_tree.h"
#include "image/fit/make.h"

namespace piggy::cli {
namespace {

using namespace image::fit;
namespace uimage = image::uimage;

constexpr const char* kKernelName = "kernel-1";

std::string hash_name(const Arguments& arguments, const std::string& prefix) {
  return arguments.has(prefix + "hash") ? arguments.text(prefix + "hash") : "sha256";
}

Node image_node(std::string name, std::string_view type, std::string_view architecture,
                ByteView data, const std::string& hash) {
  Node image{std::move(name)};
  image.set_text("type", type);
  image.set_text("arch", architecture);
  image.set_text("compression", "none");
  image.set("data", {{}, data});
  image.ensure_child("hash-1").set_text("algo", hash);
  return image;
}

void describe_kernel(Node& node, const uimage::Payload& kernel, const Arguments& arguments) {
  if (!kernel.compression) {
    throw Error("U-Boot cannot unpack xz in a FIT",
                "give the uncompressed Image with --codec lzma, or a zImage");
  }
  if (!arguments.has("--load")) {
    if (arguments.has("--entry")) throw UsageError("--entry needs --load", "give both, or neither");
    node.set_text("type", "kernel_noload");
  }
  const uint64_t load = arguments.number("--load").value_or(0);
  const uint64_t entry = arguments.number("--entry").value_or(load);
  const unsigned cells = std::max(load, entry) > UINT32_MAX ? 2 : 1;
  node.set_text("description", arguments.has("--name")  ? arguments.text("--name")
                               : kernel.release.empty() ? "Linux"
                                                        : "Linux-" + kernel.release);
  node.set_text("os", "linux");
  node.set_text("compression", uimage::name_of(*kernel.compression).word);
  node.set_number("load", load, cells);
  node.set_number("entry", entry, cells);
}

// U-Boot can choose the configuration whose `compatible` suits the board.
void describe_board(Node& configuration, ByteView dtb) {
  image::checked_tree(dtb);
  const Node board = read_tree(dtb).root;
  for (const Node& fragment : board.children) {
    if (fragment.child("__overlay__") != nullptr) {
      throw Error("this is an overlay, not a board's device tree",
                  "apply it with fdtoverlay, or list it in a source for piggy-mkimage -f");
    }
  }
  if (const auto model = board.text("model")) configuration.set_text("description", *model);
  if (const auto names = board.value("compatible")) configuration.set("compatible", {{}, *names});
}

// U-Boot goes on to read the trees, the ramdisk and the configuration's name where they lie.
void put_kernel_last(Tree& tree) {
  std::vector<Node>& images = images_of(tree).children;
  std::rotate(images.begin(), images.begin() + 1, images.end());
  std::swap(tree.root.children.front(), tree.root.children.back());
}

Tree tree_of(const uimage::Payload& kernel, const Arguments& arguments, const std::string& prefix) {
  const std::string architecture = arguments.has("--arch") ? arguments.text("--arch")
                                   : kernel.is_arm64       ? "arm64"
                                                           : "arm";
  const std::string hash = hash_name(arguments, prefix);
  Node first = image_node(kKernelName, "kernel", architecture, kernel.bytes, hash);
  describe_kernel(first, kernel, arguments);
  Node images{"images", {}, {first}};
  Node base{"conf-1"};
  base.set_text("description", first.text("description").value_or(""));
  base.set_text("kernel", first.name);

  if (arguments.has(prefix + "initrd")) {
    const ByteView initrd = arguments.file(prefix + "initrd");
    const std::string path = arguments.text(prefix + "initrd");
    if (initrd.empty()) throw Error(path + ": the file is empty");
    if (image::identify(initrd) == image::Kind::uimage) {
      throw Error(path + ": this is a uImage, whose header the kernel would take for the archive",
                  "give the archive itself, which piggy unpack takes out");
    }
    // It has no label, because the kernel unpacks it.
    images.children.emplace_back(image_node("ramdisk-1", "ramdisk", architecture, initrd, hash))
        .set_text("os", "linux");
    base.set_text("ramdisk", "ramdisk-1");
  }

  Node configurations{"configurations"};
  configurations.set_text("default", base.name);
  const std::vector<std::string> paths = arguments.all(prefix + "dtb");
  for (size_t index = 0; index < paths.size(); ++index) {
    const ByteView dtb = arguments.file(prefix + "dtb", index);
    const std::string name = fmt::format("fdt-{}", index + 1);
    images.children.push_back(image_node(name, "flat_dt", architecture, dtb, hash));
    Node& configuration = configurations.children.emplace_back(base);
    configuration.name = fmt::format("conf-{}", index + 1);
    configuration.set_text("fdt", name);
    within(paths[index], [&] { describe_board(configuration, dtb); });
  }
  if (paths.empty()) configurations.children.push_back(base);

  Tree tree{{"", {}, {images, configurations}}};
  if (slides_up(first)) put_kernel_last(tree);
  tree.root.set_text("description", first.text("description").value_or(""));
  tree.root.set_number("timestamp", fixed_time().value_or(std::time(nullptr)));
  tree.root.set_number("#address-cells", first.value("load").value_or(ByteView()).size() / 4);
  return tree;
}

std::vector<Signed> sign_configurations(Tree& tree, const Arguments& arguments,
                                        const std::string& prefix, Diagnostics& diagnostics) {
  const Key key = read_key(arguments.text(prefix + "key"), arguments.file(prefix + "key"));
  const std::string hash = hash_name(arguments, prefix);
  if (!hash.starts_with("sha")) {
    throw UsageError(fmt::format("{} is too weak to be signed", hash),
                     fmt::format("use {}hash sha256", prefix));
  }
  for (Node& configuration : tree.root.ensure_child("configurations").children) {
    Node& node = configuration.ensure_child("signature-1");
    node.set_text("algo", Algorithm{hash, key.cipher()}.name());
    node.set_text("key-name-hint", key_name(arguments, prefix));
    // So that mkimage -F, which would leave out the ramdisk, signs the same.
    std::vector<std::string> properties = {"kernel", "fdt", "ramdisk"};
    std::erase_if(properties, [&](const std::string& each) { return !configuration.value(each); });
    node.set_texts("sign-images", properties);
  }
  return sign(tree,
              {.key_for = [&](const std::string&, const Algorithm&) -> const Key& { return key; },
               .version = PIGGY_VERSION,
               .time = static_cast<uint32_t>(tree.root.number("timestamp").value_or(0))},
              diagnostics);
}

Product describe_fit(const Tree& tree, const std::vector<Signed>& signatures) {
  const Node& kernel = *images_of(tree).child(kKernelName);
  Product product{.summary = fmt::format("\"{}\"", kernel.text("description").value_or(""))};
  for (const char* property : {"arch", "type", "compression"}) {
    const std::string word = kernel.text(property).value_or("");
    if (word != "none") product.summary += ", " + word;
    product.facts.emplace_back(property, word);
  }
  if (kernel.text("type") == "kernel") {
    product.summary += fmt::format(", loads at {:#010x}", kernel.number("load").value_or(0));
  }
  Json::List list;
  for (const Node& each : tree.root.child("configurations")->children) {
    list.emplace_back(
        Json::Fields{{"name", each.name}, {"description", each.text("description").value_or("")}});
  }
  if (list.size() > 1) product.summary += fmt::format(", conf-1 to conf-{}", list.size());
  Json signature;
  if (!signatures.empty()) {
    const Signed& first = signatures.front();
    product.summary += fmt::format(", signed {}:{}", first.algorithm.name(), first.key_name);
    signature = Json::Fields{{"algorithm", first.algorithm.name()}, {"key_name", first.key_name}};
  }
  product.facts.insert(product.facts.end(),
                       {{"load_address", fmt::format("{:#x}", kernel.number("load").value_or(0))},
                        {"entry", fmt::format("{:#x}", kernel.number("entry").value_or(0))},
                        {"configurations", list},
                        {"signature", signature}});
  return product;
}

}  // namespace

Options fit_options(const std::string& prefix) {
  return {{.name = prefix + "dtb",
           .takes = Takes::input_file,
           .help = "A board's device tree; each gets a configuration, and the first is the default",
           .repeats = true},
          {.name = prefix + "initrd", .takes = Takes::input_file, .help = "The FIT's initrd"},
          {.name = prefix + "hash",
           .takes = Takes::choice,
           .help = "sha256 (the default), sha384, sha512, sha1, md5 or crc32",
           .choices = {"sha256", "sha384", "sha512", "sha1", "md5", "crc32"}},
          {.name = prefix + "key",
           .takes = Takes::input_file,
           .help = "Sign each configuration with this private RSA or ECDSA key"},
          {.name = prefix + "key-name",
           .takes = Takes::text,
           .help = "The key's name in U-Boot (default: that of its file, without the ending)"},
          {.name = prefix + "external",
           .takes = Takes::size,
           .help = "Store the data after the tree, with this alignment"}};
}

std::string key_name(const Arguments& arguments, const std::string& prefix) {
  if (arguments.has(prefix + "key-name")) return arguments.text(prefix + "key-name");
  return std::filesystem::path(arguments.text(prefix + "key")).stem();
}

std::vector<Output> make_fit_outputs(const uimage::Payload& kernel, const std::string& path,
                                     const Arguments& arguments, const std::string& prefix,
                                     Diagnostics& diagnostics) {
  const bool has_key = arguments.has(prefix + "key");
  for (const std::string& option : {prefix + "key-name", std::string("--add-key-to")}) {
    if (arguments.has(option) && !has_key) {
      throw UsageError(fmt::format("{} needs {}key", option, prefix));
    }
  }
  Tree tree = tree_of(kernel, arguments, prefix);
  review_source(tree, diagnostics);
  fill_hashes(tree, arguments.number("--threads").value_or(0));
  const std::vector<Signed> signatures =
      has_key ? sign_configurations(tree, arguments, prefix, diagnostics) : std::vector<Signed>{};

  const std::optional<uint64_t> alignment = arguments.number(prefix + "external");
  std::vector<Output> outputs;
  outputs.push_back({describe_fit(tree, signatures),
                     lay_out(tree, {alignment.has_value(), alignment.value_or(4)})});
  outputs[0].product.path = path;
  outputs[0].product.size = outputs[0].bytes.size();
  if (arguments.has("--add-key-to")) {
    const std::string dtb = arguments.text("--add-key-to");
    const KeyedTree keyed = with_public_keys(dtb, signatures, true);
    outputs.push_back({{dtb, keyed.bytes.size(), "requires " + keyed.last_node}, keyed.bytes});
  }
  return outputs;
}

}  // namespace piggy::cli
