#include "job/u_boot/fit.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "image/fdt/device_tree.h"
#include "image/fit/make.h"
#include "image/nest/identify.h"
#include "job/u_boot/keys.h"

namespace piggy::job {
namespace {

namespace fit = image::fit;
using fit::Algorithm;
using fit::Key;
using fit::Node;
using fit::Signed;
using fit::Tree;
namespace uimage = image::uimage;

constexpr const char* kKernelName = "kernel-1";
constexpr const char* kUsualHash = "sha256";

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

void describe_kernel(Node& node, const uimage::Payload& kernel, const HeaderSettings& settings) {
  if (!kernel.compression) {
    throw Error(fmt::format("U-Boot cannot unpack {} in a FIT", kernel.codec_name()),
                "give the uncompressed Image with --codec lzma, or a zImage");
  }
  if (!settings.load) {
    if (settings.entry) throw UsageError("--entry needs --load", "give both, or neither");
    node.set_text("type", "kernel_noload");
  }
  const uint64_t load = settings.load.value_or(0);
  const uint64_t entry = settings.entry.value_or(load);
  const unsigned cells = std::max(load, entry) > UINT32_MAX ? 2 : 1;
  node.set_text("description", settings.name            ? *settings.name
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
  const Node board = fit::read_tree(dtb).root;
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
  std::vector<Node>& images = fit::images_of(tree).children;
  std::rotate(images.begin(), images.begin() + 1, images.end());
  std::swap(tree.root.children.front(), tree.root.children.back());
}

Tree tree_of(const uimage::Payload& kernel, const FitRequest& request) {
  const FitSettings& settings = request.settings;
  const std::string_view architecture = request.architecture
                                            ? uimage::name_of(*request.architecture).word
                                        : kernel.is_arm64 ? "arm64"
                                                          : "arm";
  const std::string hash = settings.hash.value_or(kUsualHash);
  Node first = image_node(kKernelName, "kernel", architecture, kernel.bytes, hash);
  describe_kernel(first, kernel, request.header);
  Node images{"images", {}, {first}};
  Node base{"conf-1"};
  base.set_text("description", first.text("description").value_or(""));
  base.set_text("kernel", first.name);

  if (settings.initrd) {
    const ByteView initrd = settings.initrd.bytes();
    const std::string& path = settings.initrd.path();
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
  for (size_t index = 0; index < settings.dtbs.size(); ++index) {
    const ByteView dtb = settings.dtbs[index].bytes();
    const std::string name = fmt::format("fdt-{}", index + 1);
    images.children.push_back(image_node(name, "flat_dt", architecture, dtb, hash));
    Node& configuration = configurations.children.emplace_back(base);
    configuration.name = fmt::format("conf-{}", index + 1);
    configuration.set_text("fdt", name);
    within(settings.dtbs[index].path(), [&] { describe_board(configuration, dtb); });
  }
  if (settings.dtbs.empty()) configurations.children.push_back(base);

  Tree tree{{"", {}, {images, configurations}}};
  if (fit::slides_up(first)) put_kernel_last(tree);
  tree.root.set_text("description", first.text("description").value_or(""));
  tree.root.set_number("timestamp", time_stamp());
  tree.root.set_number("#address-cells", first.value("load").value_or(ByteView()).size() / 4);
  return tree;
}

std::vector<Signed> sign_configurations(Tree& tree, const FitSettings& settings,
                                        std::string_view prefix, Diagnostics& diagnostics) {
  const Key key = read_key(settings.key.path(), settings.key.bytes());
  const std::string hash = settings.hash.value_or(kUsualHash);
  if (!hash.starts_with("sha")) {
    throw UsageError(fmt::format("{} is too weak to be signed", hash),
                     fmt::format("use {}hash sha256", prefix));
  }
  for (Node& configuration : tree.root.ensure_child("configurations").children) {
    Node& node = configuration.ensure_child("signature-1");
    node.set_text("algo", Algorithm{hash, key.cipher()}.name());
    node.set_text("key-name-hint", key_name(settings));
    // So that mkimage -F, which would leave out the ramdisk, signs the same.
    std::vector<std::string> properties = {"kernel", "fdt", "ramdisk"};
    std::erase_if(properties, [&](const std::string& each) { return !configuration.value(each); });
    node.set_texts("sign-images", properties);
  }
  return fit::sign(
      tree,
      {.key_for = [&](const std::string&, const Algorithm&) -> const Key& { return key; },
       .version = PIGGY_VERSION,
       .time = static_cast<uint32_t>(tree.root.number("timestamp").value_or(0))},
      diagnostics);
}

MadeFit facts_of(const Tree& tree, const std::vector<Signed>& signatures) {
  const Node& kernel = *fit::images_of(tree).child(kKernelName);
  MadeFit made = {.description = kernel.text("description").value_or(""),
                  .architecture = kernel.text("arch").value_or(""),
                  .type = kernel.text("type").value_or(""),
                  .compression = kernel.text("compression").value_or(""),
                  .load = kernel.number("load").value_or(0),
                  .entry = kernel.number("entry").value_or(0)};
  for (const Node& each : tree.root.child("configurations")->children) {
    made.configurations.push_back({each.name, each.text("description").value_or("")});
  }
  if (!signatures.empty()) {
    made.algorithm = signatures.front().algorithm.name();
    made.key_name = signatures.front().key_name;
  }
  return made;
}

void require_bare_kernel(ByteView input) {
  using image::Kind;
  const Kind kind = image::identify(input);
  if (kind == Kind::empty) throw Error("the file is empty");
  if (kind == Kind::elf || kind == Kind::uimage || kind == Kind::device_tree ||
      kind == Kind::efi_zboot) {
    throw Error(
        fmt::format("this is {}, which U-Boot would run as code", image::describe(input)),
        "give the Image or the zImage; piggy build --fit starts from a vmlinux or a uImage");
  }
}

}  // namespace

std::string key_name(const FitSettings& settings) {
  return settings.key_name.value_or(std::filesystem::path(settings.key.path()).stem());
}

MadeFit wrap_in_fit(const uimage::Payload& kernel, const FitRequest& request,
                    std::string_view prefix, Diagnostics& diagnostics) {
  const FitSettings& settings = request.settings;
  if (!settings.key && settings.key_name)
    throw UsageError(fmt::format("{0}key-name needs {0}key", prefix));
  if (!settings.key && !request.u_boot_tree.empty())
    throw UsageError(fmt::format("--add-key-to needs {}key", prefix));
  Tree tree = tree_of(kernel, request);
  fit::review_source(tree, diagnostics);
  fit::fill_hashes(tree, request.workers.threads);
  const std::vector<Signed> signatures =
      settings.key ? sign_configurations(tree, settings, prefix, diagnostics)
                   : std::vector<Signed>{};

  MadeFit made = facts_of(tree, signatures);
  const std::optional<uint64_t> alignment = settings.external_alignment;
  made.outputs.push_back(
      {request.output,
       FileContent(fit::lay_out(tree, {alignment.has_value(), alignment.value_or(4)}))});
  if (!request.u_boot_tree.empty()) {
    KeyedTree keyed = with_public_keys(request.u_boot_tree, signatures, true);
    made.outputs.push_back({request.u_boot_tree, FileContent(std::move(keyed.bytes))});
    made.key_node = keyed.last_node;
  }
  return made;
}

MadeFit write_fit(const FitRequest& request, Diagnostics& diagnostics) {
  const std::string& path = request.kernel.path();
  within(path, [&] { require_bare_kernel(request.kernel.bytes()); });
  const FileContent kernel = read_payload(request.kernel, request.packing, request.workers);
  MadeFit made = wrap_in_fit(within(path, [&] { return uimage::examine(kernel.bytes()); }), request,
                             "--", diagnostics);
  write_outputs(made.outputs);
  return made;
}

}  // namespace piggy::job
