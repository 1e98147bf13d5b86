// piggy repack: an image with another kernel, device tree, initrd or codec, and all else kept.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/part_facts.h"
#include "cli/terminal.h"
#include "cli/zimage_step.h"
#include "image/fdt/device_tree.h"
#include "image/nest/rebuild.h"
#include "image/nest/tree_choice.h"

namespace piggy::cli {
namespace {

using image::Kind;
using image::Part;
using image::Role;
using Path = std::vector<const Part*>;

// The places in the old image that an option can change. Those that it lacks are null.
struct Places {
  Path path;                        // empty if it holds no Image
  const Part* stub = nullptr;       // a zImage or a zboot image
  const Part* container = nullptr;  // the uImage, or the FIT's image, that a loader starts
  const Part* packed = nullptr;     // the stub; else the stream around the kernel; else the kernel
  const Part* dtb = nullptr;
  const Part* ramdisk = nullptr;  // unless it is inside the stub
};

const Part* stored_in(const Part* part) {
  if (part == nullptr || part->kind != Kind::fit_image) return part;
  if (part->children.empty()) {
    throw Error(
        fmt::format("the FIT's image \"{}\" is encrypted", part->as<image::fit::Image>()->name),
        "make the FIT again from its source");
  }
  return part->children.data();
}

void find_kernels_places(Places& places) {
  places.packed = places.path.back();
  for (const Part* part : places.path) {
    if (part->kind == Kind::zimage || part->kind == Kind::efi_zboot) places.stub = part;
    if (part->kind == Kind::uimage || part->kind == Kind::fit_image) places.container = part;
    if (part->as<image::StreamFacts>() != nullptr &&
        part->child(Role::content) == places.path.back()) {
      places.packed = part;
    }
  }
  if (places.stub != nullptr) places.packed = places.stub;
}

// It has one tree, with nothing but padding after it.
image::DeviceTreeFacts read_new_tree(ByteView input) {
  const size_t size = image::checked_tree(input).size();
  if (!image::is_padding(input.from(size))) {
    throw Error("more follows the device tree, and would be lost", "give one tree at a time");
  }
  const Part tree = image::open_nest(input);
  if (const auto* facts = tree.as<image::DeviceTreeFacts>()) return *facts;
  throw Error("this is a FIT, not a board's device tree", "piggy unpack takes its trees out");
}

const Part* find_tree(const Part& root, const Arguments& arguments, Diagnostics& diagnostics) {
  const ByteView input = arguments.file("--dtb");
  const auto fresh = within(arguments.text("--dtb"), [&] { return read_new_tree(input); });
  return within(arguments.text("FILE"), [&] {
    const Part* old = stored_in(image::tree_to_replace(
        root, fresh, {arguments.text("--config"), arguments.text("--which-dtb")}, diagnostics));
    if (old == nullptr && fresh.is_overlay) {
      throw Error("it has no device tree, and an overlay cannot stand for one",
                  "apply it to the board's tree with fdtoverlay");
    }
    return old != nullptr ? &image::innermost(*old) : nullptr;
  });
}

Places find_places(const Part& root, const Arguments& arguments, Diagnostics& diagnostics) {
  const std::string configuration = arguments.text("--config");
  Places places;
  within(arguments.text("FILE"), [&] {
    const Path path = image::path_to_kernel(root, configuration);
    if (!path.empty() && path.back()->kind != Kind::elf) {
      places.path = path;
      find_kernels_places(places);
    }
    if (arguments.has("--initrd") &&
        (places.stub == nullptr || places.stub->child(Role::ramdisk) == nullptr)) {
      places.ramdisk = stored_in(
          image::companion(path.empty() ? Path{&root} : path, Role::ramdisk, configuration));
    }
  });
  if (arguments.has("--dtb")) places.dtb = find_tree(root, arguments, diagnostics);
  return places;
}

std::string old_codec(const Places& places) {
  const Part* stream = places.stub != nullptr ? places.stub->child(Role::content) : places.packed;
  const auto* facts = stream->as<image::StreamFacts>();
  return std::string(facts != nullptr ? facts->name() : "none");
}

const image::ZImageFacts* zimage_of(const Places& places) {
  return places.stub != nullptr ? places.stub->as<image::ZImageFacts>() : nullptr;
}

// Whether the device tree is for the zImage's stub to find, rather than for the loader. Of several
// appended ones, a stub can take only the first.
bool dtb_is_stubs(const Places& places) {
  if (places.dtb == nullptr) return true;
  const image::ZImageFacts* zimage = zimage_of(places);
  return zimage != nullptr && places.dtb == places.stub->child(Role::appended_dtb) &&
         (zimage->reads_appended_dtb ||
          std::ranges::count(places.stub->children, Role::appended_dtb, &Part::role) == 1);
}

// The first option given that only a new stub can obey; empty if there is none.
std::string option_for_stub(const Places& places, const Arguments& arguments) {
  const image::ZImageFacts* zimage = zimage_of(places);
  if (arguments.has("--dtb") && dtb_is_stubs(places) &&
      (zimage == nullptr || !zimage->reads_appended_dtb)) {
    return "--dtb";
  }
  if (arguments.has("--initrd") && places.ramdisk == nullptr) {
    const Part* carried = zimage != nullptr ? places.stub->child(Role::ramdisk) : nullptr;
    if (carried == nullptr || carried->with_followers() != arguments.file("--initrd"))
      return "--initrd";
  }
  if (arguments.text("--codec") == "auto") return "--codec auto";
  for (const Option& option : zimage_options()) {
    const std::string& name = option.name;
    const bool is_general = name == "--codec" || name == "--best" || name == "--max-size" ||
                            name == "--config" || name == "--dtb" || name == "--initrd";
    if (!is_general && arguments.has(name)) return name;
  }
  return arguments.has("--new-stub") ? "--new-stub" : "";
}

class Repacker {
 public:
  Repacker(const Part& root, const Arguments& arguments, Diagnostics& diagnostics)
      : root_(root),
        arguments_(arguments),
        diagnostics_(diagnostics),
        places_(find_places(root, arguments, diagnostics)) {}

  Bytes run() {
    if (places_.path.empty()) {
      within(arguments_.text("FILE"), [&] { refuse_what_needs_a_kernel(); });
      return finish(encoder());
    }
    kernel_ = read_kernels();
    const std::string codec =
        arguments_.has("--codec") ? arguments_.text("--codec") : old_codec(places_);
    const bool is_new_kernel = ByteView(kernel_.image) != places_.path.back()->bytes;
    const bool is_new_codec = codec != old_codec(places_);
    if (is_new_kernel) changes.emplace_back("kernel");
    if (is_new_codec) changes.emplace_back("codec");

    const bool needs_stub = wants_stub(is_new_kernel, is_new_codec);
    if (needs_stub) replace_stub(codec);

    Progress progress(codec, kernel_.image.size());
    compress::Options options = encoder();
    options.progress = progress.counter();
    if (!needs_stub && is_new_codec) replace_stream(codec, options);
    if (!needs_stub && !is_new_codec && is_new_kernel) replace_kernel();
    return finish(options);
  }

  std::vector<std::string> changes;

 private:
  compress::Options encoder() const {
    return {.best = arguments_.has("--best"),
            .threads = static_cast<unsigned>(arguments_.number("--threads").value_or(0))};
  }

  Bytes finish(const compress::Options& options) {
    if (arguments_.has("--dtb")) replace_dtb();
    if (places_.ramdisk != nullptr) replace_ramdisk();
    return image::rebuild(root_, replacements_, options, diagnostics_);
  }

  // In a file such as u-boot.itb or uInitrd, only a tree or a ramdisk that is there can change.
  void refuse_what_needs_a_kernel() const {
    const std::string option = option_for_stub(places_, arguments_);
    if (option.empty() && !arguments_.has("--kernel") && !arguments_.has("--codec") &&
        !arguments_.has("--for"))
      return;
    throw Error(fmt::format("it holds no {}Image that piggy could replace",
                            option == "--dtb"      ? "device tree or "
                            : option == "--initrd" ? "ramdisk or "
                                                   : ""),
                "piggy info shows what it holds");
  }

  image::FoundKernel read_kernels() {
    image::KernelOptions options = read_kernel_options(arguments_);
    const Part& last = *places_.path.back();
    image::FoundKernel old{last.bytes.copy()};
    old.heritage = image::heritage_of(places_.path, options.configuration);
    old.heritage.prefix_size = 0;  // it stays where it is
    if (!arguments_.has("--kernel")) return old;
    options.configuration.clear();
    // Code that is not Linux may take the place of the like, though it has no banner to show.
    if (last.kind == Kind::unknown) options.text_offset = options.text_offset.value_or(0);
    if (last.kind == Kind::unknown && places_.stub == nullptr) {
      diagnostics_.warn(
          "the old kernel is not one that piggy knows as Linux for ARM",
          "if it has a vendor's header or packing, the loader will miss that in the new one");
    }
    const ByteView input = arguments_.file("--kernel");
    return within(arguments_.text("--kernel"), [&] {
      return image::in_place_of(old, image::find_kernel(input, options, diagnostics_));
    });
  }

  // Nothing shows which codecs the board's loader has, so a new one comes with a stub that has it.
  bool wants_stub(bool is_new_kernel, bool is_new_codec) const {
    const std::string option = option_for_stub(places_, arguments_);
    if (arguments_.has("--for")) {
      if (places_.stub != nullptr) {
        throw UsageError(
            "this kernel unpacks itself, and its addresses are not for one that U-Boot unpacks",
            "leave out --for; or use piggy unpack, and piggy uimage --codec");
      }
      if (option.empty()) return false;
      throw UsageError(
          fmt::format("{} needs piggy's stub, and --for u-boot asks for none", option));
    }
    if (!option.empty()) return true;
    if (places_.stub != nullptr) return is_new_kernel || is_new_codec;
    const bool is_bare_stream =
        places_.container == nullptr && places_.packed != places_.path.back();
    return is_new_codec && arguments_.text("--codec") != "none" && !is_bare_stream;
  }

  Arguments arguments_for_stub(const std::string& codec) const {
    Arguments arguments = arguments_;
    const auto set = [&](const std::string& name, const std::string& value) {
      arguments.erase(name);
      arguments.add({.name = name, .takes = Takes::text}, value);
    };
    set("INPUT", arguments_.text(arguments_.has("--kernel") ? "--kernel" : "FILE"));
    set("--codec", codec == "bzip2" ? "zstd" : codec);
    if (!dtb_is_stubs(places_)) arguments.erase("--dtb");
    if (places_.ramdisk != nullptr) arguments.erase("--initrd");
    // The limit is for the whole file, but it also guides the choice of a codec.
    arguments.erase("--max-size");
    if (const auto limit = arguments_.number("--max-size"); limit && codec == "auto") {
      const size_t around =
          root_.bytes.size() - std::min(root_.bytes.size(), places_.packed->bytes.size());
      arguments.add({.name = "--max-size", .takes = Takes::size},
                    std::to_string(*limit - std::min(*limit, around)));
    }
    return arguments;
  }

  // Only the user can say that other code is a raw program, and does so by saying where it runs.
  void require_known_kernel() const {
    const Part& last = *places_.path.back();
    if (last.kind != Kind::unknown || places_.stub != nullptr || arguments_.has("--kernel")) return;
    image::check_architecture(places_.path);
    if (arguments_.has("--text-offset") && !image::may_unpack_itself(last.bytes)) return;
    throw Error(
        "the kernel is no Image or zImage that piggy knows; it may unpack itself, so piggy puts no "
        "stub around it",
        "give the vmlinux or the Image with --kernel");
  }

  void replace_stub(const std::string& codec) {
    within(arguments_.text("FILE"), [&] { require_known_kernel(); });
    const Arguments arguments = arguments_for_stub(codec);
    const image::Kernel kernel = within(arguments.text("INPUT"), [&] {
      image::check_architecture(places_.path);
      return image::settle_kernel(kernel_, read_kernel_options(arguments), diagnostics_);
    });
    Output zimage = std::move(make_zimage_outputs(kernel, "", arguments, diagnostics_)[0]);
    // Appended trees are followers of the old zImage, and stay so.
    zimage.bytes.resize(image::read_zimage(zimage.bytes).size);
    replacements_[places_.packed] = {std::move(zimage.bytes)};
    changes.push_back(fmt::format("stub ({})", zimage.product.summary));
  }

  void replace_stream(const std::string& codec, compress::Options options) {
    options.codec = compress::codec_named(codec).value_or(options.codec);
    const bool is_for_kernel =
        options.codec == abi::Codec::xz && places_.container == nullptr && !arguments_.has("--for");
    options.dialect = is_for_kernel ? compress::Dialect::kernel : compress::Dialect::u_boot;
    replacements_[places_.packed] = {compress::compress(kernel_.image, options)};
  }

  void replace_kernel() {
    replacements_[places_.path.back()] = {kernel_.image};
    if (places_.path.back()->is_signed) {
      diagnostics_.warn("the old kernel's signature for UEFI Secure Boot goes with it");
    }
  }

  void replace_dtb() {
    Bytes tree = image::checked_tree(arguments_.file("--dtb"));
    if (places_.dtb != nullptr && places_.dtb->bytes == tree) return;
    changes.emplace_back("device tree");
    // The stub looks for it at its own end, which is where a signature would be.
    const image::ZImageFacts* zimage = zimage_of(places_);
    if (places_.dtb == nullptr && zimage != nullptr && !replacements_.contains(places_.stub)) {
      replacements_[places_.stub] = {places_.stub->bytes.slice(0, zimage->size).copy()};
      if (places_.stub->is_signed) {
        diagnostics_.warn("the device tree takes the place of the signature for UEFI Secure Boot");
      }
    }
    if (places_.dtb != nullptr) {
      replacements_[places_.dtb] = {std::move(tree)};
    } else {
      append(replacements_.at(places_.packed).bytes, tree);
    }
  }

  void replace_ramdisk() {
    const ByteView initrd = arguments_.file("--initrd");
    if (initrd.empty()) throw Error(arguments_.text("--initrd") + ": the file is empty");
    if (initrd == places_.ramdisk->with_followers()) return;
    changes.emplace_back("initrd");
    replacements_[places_.ramdisk] = {initrd.copy(), false};
  }

  const Part& root_;
  const Arguments& arguments_;
  Diagnostics& diagnostics_;
  Places places_;
  image::FoundKernel kernel_;
  image::Replacements replacements_;
};

Options change_options() {
  Options options = zimage_options();
  std::erase_if(options, [](const Option& option) { return option.takes == Takes::output_file; });
  for (Option& option : options) {
    option.fallback.clear();
    if (option.name == "--dtb") option.help = "The new device tree, in place of the same board's";
    if (option.name == "--initrd") option.help = "The new initrd, for where the old one is";
    if (option.name == "--max-size") option.help = "Refuse to write a larger file";
  }
  return joined(
      {{{.name = "--kernel",
         .takes = Takes::input_file,
         .help = "The new kernel: any input of piggy zimage"},
        {.name = "--which-dtb",
         .takes = Takes::text,
         .help = "The tree that --dtb replaces: its number, or a FIT image's name",
         .placeholder = "TREE"},
        {.name = "--new-stub", .help = "Use piggy's stub, even with the same kernel and codec"},
        {.name = "--for",
         .takes = Takes::choice,
         .help = "u-boot: let U-Boot unpack a new codec, rather than piggy's stub",
         .placeholder = "READER",
         .choices = {"u-boot"},
         .excludes = "--new-stub"}},
       options});
}

Report run_repack(const Arguments& arguments, Diagnostics& diagnostics) {
  if (arguments.has("--which-dtb") && !arguments.has("--dtb"))
    throw UsageError("--which-dtb needs --dtb");
  const Part root = open_operand(arguments);
  within(arguments.text("FILE"), [&] { image::require_sound(root); });
  Bytes bytes;
  std::vector<std::string> changes;
  if (std::ranges::any_of(change_options(), [&](const Option& option) {
        return option.name != "--max-size" && arguments.has(option.name);
      })) {
    Repacker repacker(root, arguments, diagnostics);
    bytes = repacker.run();
    changes = repacker.changes;
  } else {
    bytes = image::rebuild(root, {}, {}, diagnostics);
  }
  if (changes.empty() && arguments.has("--codec")) {
    diagnostics.note(fmt::format("the codec is {} already", arguments.text("--codec")),
                     "--new-stub packs the kernel again, behind piggy's stub");
  }
  if (const auto limit = arguments.number("--max-size"); limit && bytes.size() > *limit) {
    throw Error(fmt::format("the new image has {} bytes, {} more than --max-size allows",
                            with_commas(bytes.size()), with_commas(bytes.size() - *limit)),
                "try --codec xz --best; piggy advise shows the size with each codec");
  }

  write_file(arguments.text("--output"), bytes);
  std::string summary;
  for (const std::string& change : changes) summary += (summary.empty() ? "new " : ", ") + change;
  return report_of(
      {{arguments.text("--output"),
        bytes.size(),
        changes.empty() ? "unchanged" : summary,
        {{"changed", !changes.empty()}, {"old_size", arguments.file("FILE").size()}}}});
}

}  // namespace

Command repack_command() {
  return {"repack", "Change an image's kernel, device tree or codec, and keep all else",
          "piggy repack uImage -o uImage.new --kernel Image --codec xz",
          joined({{input_operand("FILE", "Any file that piggy info knows"),
                   output_option("The new image")},
                  change_options()}),
          run_repack};
}

}  // namespace piggy::cli
