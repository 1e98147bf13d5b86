#include "job/nest/repack.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "image/fdt/device_tree.h"
#include "image/kernel/pe.h"
#include "image/nest/rebuild.h"
#include "image/nest/tree_choice.h"
#include "job/given.h"
#include "job/nest/open.h"
#include "job/nest/place.h"
#include "job/zimage/inherit.h"

namespace piggy::job {
namespace {

using image::Kind;
using image::Part;
using image::Role;
using Path = std::vector<const Part*>;

// The places in the old image that an option can change. Those that it lacks are null.
struct Places {
  Path path;                        // empty if it holds no Image
  const Part* stub = nullptr;       // a zImage or a zboot image
  const Part* container = nullptr;  // the uImage, FIT's image or Android section that is started
  const Part* packed = nullptr;     // the stub; else the stream around the kernel; else the kernel
  const Part* dtb = nullptr;
  const Part* ramdisk = nullptr;  // unless it is inside the stub
};

const Part* stored_in(const Part* part) {
  if (part != nullptr && part->kind == Kind::android_section)
    return part->children.empty() ? part : part->children.data();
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
    if (part->kind == Kind::uimage || part->kind == Kind::fit_image ||
        part->kind == Kind::android_section)
      places.container = part;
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

// An Android image has no tree that piggy can replace. The new one would go to the stub, and hide
// the loader's.
void review_androids_trees(const image::android::BootImage& image, Diagnostics& diagnostics) {
  using image::android::Slot;
  if (image.section(Slot::dtb) != nullptr || image.section(Slot::qcdt) != nullptr) {
    throw Error("its device trees are in a table or are packed, and piggy cannot replace one there",
                "take them out with piggy unpack, and make the image again with mkbootimg");
  }
  if (image.version >= 3 && !image.is_vendors) {
    diagnostics.warn("the device tree goes into the zImage, where it hides that of vendor_boot.img",
                     "to replace that one, give vendor_boot.img to piggy repack");
  }
}

// The first, even if it is empty.
const Part* androids_ramdisk(const Part& android, Diagnostics& diagnostics) {
  const auto count = std::ranges::count(android.children, Role::ramdisk, &Part::role);
  if (count > 1) {
    diagnostics.warn(
        fmt::format("--initrd replaces the first of {} ramdisks; the others stay", count));
  }
  return android.child(Role::ramdisk);
}

const Part* find_tree(const Part& root, const RepackRequest& request, Diagnostics& diagnostics) {
  const ByteView input = request.settings.stub.dtb.bytes();
  const auto fresh = within(request.settings.stub.dtb.path(), [&] { return read_new_tree(input); });
  return within(request.input.path(), [&] {
    const Part* old = stored_in(image::tree_to_replace(
        root, fresh, {request.settings.configuration.value_or(""), request.which_dtb.value_or("")},
        diagnostics));
    if (old == nullptr && fresh.is_overlay) {
      throw Error("it has no device tree, and an overlay cannot stand for one",
                  "apply it to the board's tree with fdtoverlay");
    }
    const auto* android = image::innermost(root).as<image::android::BootImage>();
    if (old == nullptr && android != nullptr) review_androids_trees(*android, diagnostics);
    return old != nullptr ? &image::innermost(*old) : nullptr;
  });
}

Places find_places(const Part& root, const RepackRequest& request, Diagnostics& diagnostics) {
  const std::string configuration = request.settings.configuration.value_or("");
  Places places;
  within(request.input.path(), [&] {
    const Path path = image::path_to_kernel(root, configuration);
    if (!path.empty() && path.back()->kind != Kind::elf) {
      places.path = path;
      find_kernels_places(places);
    }
    if (request.settings.stub.initrd &&
        (places.stub == nullptr || places.stub->child(Role::ramdisk) == nullptr)) {
      const Part& outer = image::innermost(root);
      places.ramdisk = stored_in(
          outer.kind == Kind::android
              ? androids_ramdisk(outer, diagnostics)
              : image::companion(path.empty() ? Path{&root} : path, Role::ramdisk, configuration));
    }
  });
  if (request.settings.stub.dtb) places.dtb = find_tree(root, request, diagnostics);
  return places;
}

// Unset for bzip2.
std::optional<compress::Codec> old_codec(const Places& places) {
  const Part* stream = places.stub != nullptr ? places.stub->child(Role::content) : places.packed;
  const auto* facts = stream->as<image::StreamFacts>();
  return facts != nullptr ? facts->codec : compress::Codec::none;
}

bool names_codec(const RepackRequest& request) { return !codec_name(request.settings).empty(); }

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
std::string option_for_stub(const Places& places, const RepackRequest& request) {
  const image::ZImageFacts* zimage = zimage_of(places);
  if (request.settings.stub.dtb && dtb_is_stubs(places) &&
      (zimage == nullptr || !zimage->reads_appended_dtb)) {
    return "--dtb";
  }
  if (request.settings.stub.initrd && places.ramdisk == nullptr) {
    const Part* carried = zimage != nullptr ? places.stub->child(Role::ramdisk) : nullptr;
    if (carried == nullptr || carried->with_followers() != request.settings.stub.initrd.bytes())
      return "--initrd";
  }
  if (request.settings.picks_codec) return "--codec auto";
  // The others have a meaning without a stub too.
  ZImageSettings for_stub = request.settings;
  for_stub.codec.reset();
  for_stub.best = false;
  for_stub.max_size.reset();
  for_stub.configuration.reset();
  for_stub.stub.dtb = for_stub.stub.initrd = {};
  if (const Given rest = given(for_stub); !rest.empty()) return rest.front().option;
  return request.wants_new_stub ? "--new-stub" : "";
}

bool is_signed_with(const Part& zimage, const Part& tree) {
  const auto signature = std::ranges::find(zimage.children, Kind::signature, &Part::kind);
  return std::any_of(zimage.children.begin(), signature,
                     [&](const Part& each) { return &each == &tree; }) &&
         signature != zimage.children.end();
}

// UEFI refuses a file whose header points to a signature that is not there.
Bytes without_signature(const Part& zimage) {
  Bytes bytes = zimage.bytes.slice(0, zimage.as<image::ZImageFacts>()->size).copy();
  const std::optional<image::PeLayout> pe = image::read_pe_layout(bytes);
  if (pe && pe->signature_size != 0) overwrite(bytes, pe->signature_entry, bytes_of(Le64(0)));
  return bytes;
}

class Repacker {
 public:
  Repacker(const Part& root, const RepackRequest& request, Diagnostics& diagnostics)
      : root_(root),
        request_(request),
        diagnostics_(diagnostics),
        places_(find_places(root, request, diagnostics)) {}

  Bytes run() {
    if (places_.path.empty()) {
      within(request_.input.path(), [&] { refuse_what_needs_a_kernel(); });
      return finish(encoder());
    }
    kernel_ = read_kernels();
    const std::optional<compress::Codec> old = old_codec(places_);
    const std::optional<compress::Codec> named = request_.settings.codec;
    const bool is_new_kernel = ByteView(kernel_.image) != places_.path.back()->bytes;
    const bool is_new_codec = request_.settings.picks_codec || (named && named != old);
    changes.kernel = is_new_kernel;
    changes.codec = is_new_codec;

    const bool needs_stub = wants_stub(is_new_kernel, is_new_codec);
    if (needs_stub) replace_stub(named ? named : old);

    const std::string_view label =
        names_codec(request_) ? codec_name(request_.settings) : image::StreamFacts{old}.name();
    compress::Options options = encoder();
    options.progress = request_.workers.progress(label, kernel_.image.size());
    if (!needs_stub && named && is_new_codec) replace_stream(*named, options);
    if (!needs_stub && !is_new_codec && is_new_kernel)
      replacements_[places_.path.back()] = {kernel_.image};
    return finish(options);
  }

  Changes changes;

 private:
  compress::Options encoder() const {
    return {.best = request_.settings.best, .threads = request_.workers.threads};
  }

  Bytes finish(const compress::Options& options) {
    if (request_.settings.stub.dtb) replace_dtb();
    if (places_.ramdisk != nullptr) replace_ramdisk();
    if (loses_signature()) warn_of_lost_signature(diagnostics_);
    return image::rebuild(root_, replacements_, options, diagnostics_);
  }

  bool loses_signature() const {
    if (changes.kernel || changes.stub) return std::ranges::any_of(places_.path, &Part::is_signed);
    return replacements_.contains(places_.stub) && places_.stub->is_signed;
  }

  // In a file such as u-boot.itb or uInitrd, only a tree or a ramdisk that is there can change.
  void refuse_what_needs_a_kernel() const {
    const std::string option = option_for_stub(places_, request_);
    if (option.empty() && !request_.kernel && !names_codec(request_) && !request_.is_for_u_boot)
      return;
    throw Error(fmt::format("it holds no {}Image that piggy could replace",
                            option == "--dtb"      ? "device tree or "
                            : option == "--initrd" ? "ramdisk or "
                                                   : ""),
                "piggy info shows what it holds");
  }

  image::FoundKernel read_kernels() {
    image::KernelOptions options = kernel_options(request_.settings);
    const Part& last = *places_.path.back();
    image::FoundKernel old{last.bytes.copy()};
    old.heritage = image::heritage_of(places_.path, options.configuration);
    old.heritage.prefix_size = 0;     // it stays where it is
    old.heritage.was_signed = false;  // finish() warns of that, with or without a new stub
    if (!request_.kernel) return old;
    options.configuration.clear();
    // Code that is not Linux may take the place of the like, though it has no banner to show.
    if (last.kind == Kind::unknown) options.text_offset = options.text_offset.value_or(0);
    if (last.kind == Kind::unknown && places_.stub == nullptr) {
      diagnostics_.warn(
          "the old kernel is not one that piggy knows as Linux for ARM",
          "if it has a vendor's header or packing, the loader will miss that in the new one");
    }
    const ByteView input = request_.kernel.bytes();
    return within(request_.kernel.path(), [&] {
      return image::in_place_of(old, image::find_kernel(input, options, diagnostics_));
    });
  }

  // Nothing shows which codecs the board's loader has, so a new one comes with a stub that has it.
  bool wants_stub(bool is_new_kernel, bool is_new_codec) const {
    const std::string option = option_for_stub(places_, request_);
    if (request_.is_for_u_boot) {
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
    return is_new_codec && request_.settings.codec != compress::Codec::none && !is_bare_stream;
  }

  // In place of bzip2, which no stub of piggy's reads, comes the usual codec.
  ZImageRequest request_for_stub(std::optional<compress::Codec> codec) const {
    ZImageRequest request = {.input = request_.kernel ? request_.kernel : request_.input,
                             .settings = request_.settings,
                             .workers = request_.workers};
    ZImageSettings& settings = request.settings;
    if (!settings.picks_codec) settings.codec = codec.value_or(image::ZImageOptions{}.codec);
    if (!dtb_is_stubs(places_)) settings.stub.dtb = {};
    if (places_.ramdisk != nullptr) settings.stub.initrd = {};
    // The limit is for the whole file, but it also guides the choice of a codec.
    settings.max_size.reset();
    if (const auto limit = request_.settings.max_size; limit && settings.picks_codec) {
      const size_t around =
          root_.bytes.size() - std::min(root_.bytes.size(), places_.packed->bytes.size());
      settings.max_size = *limit - std::min(*limit, around);
    }
    return request;
  }

  // Only the user can say that other code is a raw program, and does so by saying where it runs.
  void require_known_kernel() const {
    const Part& last = *places_.path.back();
    if (last.kind != Kind::unknown || places_.stub != nullptr || request_.kernel) return;
    image::check_architecture(places_.path);
    if (request_.settings.text_offset && !image::may_unpack_itself(last.bytes)) return;
    throw Error(
        "the kernel is no Image or zImage that piggy knows; it may unpack itself, so piggy puts no "
        "stub around it",
        "give the vmlinux or the Image with --kernel");
  }

  void replace_stub(std::optional<compress::Codec> codec) {
    within(request_.input.path(), [&] { require_known_kernel(); });
    if (places_.container != nullptr && places_.container->kind == Kind::android_section &&
        places_.stub == nullptr && places_.packed->as<image::StreamFacts>() != nullptr &&
        places_.packed->child(Role::appended_dtb) != nullptr) {
      diagnostics_.warn("the loader may look for the appended trees only after a compressed kernel",
                        "--for u-boot leaves the unpacking to the loader, and adds no stub");
    }
    const ZImageRequest request = request_for_stub(codec);
    const image::Kernel kernel = within(request.input.path(), [&] {
      image::check_architecture(places_.path);
      return image::settle_kernel(kernel_, kernel_options(request.settings), diagnostics_);
    });
    const ByteView zimage =
        changes.stub.emplace(make_zimage(kernel, request, diagnostics_)).outputs[0].bytes();
    // Appended trees are followers of the old zImage, and stay so.
    replacements_[places_.packed] = {zimage.slice(0, image::read_zimage(zimage).size).copy()};
  }

  void replace_stream(compress::Codec codec, compress::Options options) {
    options.codec = codec;
    const bool is_for_kernel =
        options.codec == abi::Codec::xz && places_.container == nullptr && !request_.is_for_u_boot;
    options.dialect = is_for_kernel ? compress::Dialect::kernel : compress::Dialect::u_boot;
    replacements_[places_.packed] = {compress::compress(kernel_.image, options)};
  }

  void replace_dtb() {
    Bytes tree = image::checked_tree(request_.settings.stub.dtb.bytes());
    if (places_.dtb != nullptr && places_.dtb->bytes == tree) return;
    changes.device_tree = true;
    // The stub looks for a new tree at its own end, which is where a signature would be. An old
    // tree may lie before the signature, and so be signed too.
    const Part* stub = zimage_of(places_) != nullptr ? places_.stub : nullptr;
    if (stub != nullptr && !replacements_.contains(stub) &&
        (places_.dtb == nullptr || is_signed_with(*stub, *places_.dtb))) {
      replacements_[stub] = {without_signature(*stub)};
    }
    if (places_.dtb != nullptr) {
      replacements_[places_.dtb] = {std::move(tree)};
    } else {
      append(replacements_.at(places_.packed).bytes, tree);
    }
  }

  void replace_ramdisk() {
    const ByteView initrd = request_.settings.stub.initrd.bytes();
    if (initrd.empty()) throw Error(request_.settings.stub.initrd.path() + ": the file is empty");
    if (initrd == places_.ramdisk->with_followers()) return;
    changes.initrd = true;
    replacements_[places_.ramdisk] = {initrd.copy(), false};
  }

  const Part& root_;
  const RepackRequest& request_;
  Diagnostics& diagnostics_;
  Places places_;
  image::FoundKernel kernel_;
  image::Replacements replacements_;
};

bool asks_for_change(const RepackRequest& request) {
  ZImageSettings settings = request.settings;
  settings.max_size.reset();
  return request.kernel || request.wants_new_stub || request.is_for_u_boot ||
         !given(settings).empty();
}

struct Repacked {
  Bytes bytes;
  Changes changes;
};

Repacked repack_image(const RepackRequest& request, Diagnostics& diagnostics) {
  const Part root = open_sound_image(request.input);
  Bytes bytes;
  Changes changes;
  if (asks_for_change(request)) {
    Repacker repacker(root, request, diagnostics);
    bytes = repacker.run();
    changes = repacker.changes;
  } else {
    bytes = image::rebuild(root, {}, {}, diagnostics);
  }
  if (!changes.any() && names_codec(request)) {
    diagnostics.note(fmt::format("the codec is {} already", codec_name(request.settings)),
                     "--new-stub packs the kernel again, behind piggy's stub");
  }
  if (const auto limit = request.settings.max_size; limit && bytes.size() > *limit) {
    throw Error(fmt::format("the new image has {} bytes, {} more than --max-size allows",
                            with_commas(bytes.size()), with_commas(bytes.size() - *limit)),
                "try --codec armz --best; piggy advise shows the size with each codec");
  }
  return {std::move(bytes), changes};
}

}  // namespace

RepackResult repack(RepackRequest request, Diagnostics& diagnostics) {
  if (request.which_dtb && !request.settings.stub.dtb) throw UsageError("--which-dtb needs --dtb");
  if (!request.input.is_part()) {
    const auto [bytes, changes] = repack_image(request, diagnostics);
    write_file(request.output, bytes);
    return {bytes.size(), changes};
  }
  const Place place = find_place(request.input, request.workers.threads);
  request.input = request.input.part(place.image.origin(), place.image.size());
  const auto [bytes, changes] = repack_image(request, diagnostics);
  return {write_in_place_of(place, bytes, request.output, diagnostics), changes};
}

}  // namespace piggy::job
