#include "job/nest/unpack.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/destination.h"
#include "base/text.h"
#include "compress/codecs.h"
#include "image/flat/flat.h"
#include "job/nest/open.h"

namespace piggy::job {
namespace {

using image::Kind;
using image::Part;
using image::Role;

struct PartFile {
  std::string name;
  ByteView bytes;
  const Part* part;
};

// A name from an image, as one harmless word.
std::string tamed(std::string name) {
  constexpr size_t kLongest = 100;
  name.resize(std::min(name.size(), kLongest));
  for (char& letter : name) {
    const bool is_first = &letter == name.data();
    const bool is_mark = std::string_view("-.@+,").find(letter) != std::string_view::npos;
    if (std::isalnum(static_cast<unsigned char>(letter)) == 0 && (is_first || !is_mark))
      letter = '_';
  }
  return name.empty() ? "_" : name;
}

std::string_view extension_of(const Part& part) {
  if (const auto* stream = part.as<image::StreamFacts>()) {
    return stream->codec ? compress::facts_of(*stream->codec).extension : "bz2";
  }
  switch (part.kind) {
    case Kind::elf: return "elf";
    case Kind::zimage: return "zImage";
    case Kind::arm_image:
    case Kind::arm64_image: return "Image";
    case Kind::efi_zboot: return "efi";
    case Kind::uimage: return "uImage";
    case Kind::android: return "img";
    case Kind::fit: return "itb";
    case Kind::device_tree: return "dtb";
    default: return image::is_cpio(part.bytes) ? "cpio" : "bin";
  }
}

// A part is named for what it is to the container around it, and keeps that through its wrappings.
std::string stem_of(const Part& part, const Part& parent, const std::string& parents) {
  if (const auto* image = part.as<image::fit::Image>()) return tamed(image->name);
  if (const auto* section = part.as<image::android::Section>()) {
    if (!section->name.empty()) return tamed("initrd-" + section->name);
    if (part.role == Role::other) return std::string(name_of(section->slot));
  }
  switch (part.role) {
    case Role::content: return parents;
    case Role::ramdisk: return "initrd";
    case Role::device_tree: return "board";
    case Role::appended_dtb: return "appended";
    case Role::trailer: return part.kind == Kind::signature ? "signature" : "trailer";
    case Role::other: break;
  }
  const auto* header = parent.as<image::uimage::Header>();
  if (header == nullptr || header->type == image::uimage::Type::multi) return "part";
  return std::string(image::uimage::name_of(header->type).word);
}

class Listing {
 public:
  explicit Listing(std::vector<const Part*> path) : path_(std::move(path)) {}

  void add(const std::string& stem, std::string_view extension, ByteView bytes, const Part* part) {
    const std::string end = extension.empty() ? "" : fmt::format(".{}", extension);
    std::string name = stem + end;
    // Some file systems do not tell letter cases apart.
    while (!taken_.insert(lower_case(name)).second) {
      name = fmt::format("{}-{}{}", stem, 1 + ++clashes_[stem + end], end);
    }
    files.push_back({name, bytes, part});
  }

  void add_children(const Part& parent, const std::string& parents_stem) {
    for (const Part& part : parent.children) {
      const std::string stem = stem_of(part, parent, parents_stem);
      add_part(part, stem);
      add_children(part, stem);
    }
  }

  void add_part(const Part& part, const std::string& stem) {
    if (part.kind == Kind::padding || part.kind == Kind::fit_image) return;
    if (part.kind == Kind::android_section && (part.bytes.empty() || !part.children.empty()))
      return;
    const auto* stream = part.as<image::StreamFacts>();
    if (stream != nullptr && stream->codec == abi::Codec::none) return;
    if (const auto* prefix = part.as<image::PrefixFacts>()) {
      return add("prefix", "bin", part.bytes.slice(0, prefix->size), &part);
    }
    const bool boots = std::ranges::find(path_, &part) != path_.end();
    if (boots && &part == path_.back()) {
      add(part.kind == Kind::elf ? "vmlinux" : "Image", "", part.bytes, &part);
    } else if (boots && part.kind == Kind::zimage) {
      add("zImage", "", part.bytes, &part);
    } else {
      add(stem, extension_of(part), part.bytes, &part);
    }
  }

  std::vector<PartFile> files;

 private:
  std::vector<const Part*> path_;
  std::set<std::string> taken_;
  std::map<std::string, size_t> clashes_;
};

// A link or a device that is in the folder already must not lead the data elsewhere.
void check_destination(const std::string& path, const std::string& input) {
  std::error_code missing;
  const std::filesystem::file_status status = std::filesystem::symlink_status(path, missing);
  if (!std::filesystem::exists(status)) return;
  if (!std::filesystem::is_regular_file(status)) {
    throw Error(fmt::format("{} is there, and is not a plain file", path), "name another folder");
  }
  if (overwrites(path, input)) {
    throw UsageError(fmt::format("{} is both the input and an output", path),
                     "name another folder");
  }
}

}  // namespace

UnpackResult unpack(const UnpackRequest& request, Diagnostics& diagnostics) {
  const std::filesystem::path folder = request.folder;
  if (folder == "-") throw UsageError("unpack writes several files", "name a folder with -o");
  const std::string& input = request.input.path();
  UnpackResult result = {std::make_unique<const Part>(open_sound_image(request.input))};
  const Part& root = *result.root;
  const std::vector<const Part*> path =
      image::path_to_kernel(root, request.configuration.value_or(""));

  Listing listing(path);
  const std::string stem = path.empty() ? "content" : "kernel";
  // The file itself is a part if it holds nothing, or has bytes that no child has.
  if (root.children.empty() || root.children[0].is_follower() || root.kind == Kind::prefixed)
    listing.add_part(root, stem);
  listing.add_children(root, stem);
  Bytes flat;
  if (!path.empty() && path.back()->kind == Kind::elf) {
    flat = within(input, [&] {
      return assemble(image::flatten(elf::read_elf(path.back()->bytes), {}, diagnostics).pieces);
    });
    if (&root == path.back()) listing.files.clear();
    listing.add("Image", "", flat, nullptr);
  } else if (!path.empty() && path.back()->kind == Kind::unknown) {
    diagnostics.warn(
        "the kernel is not one that piggy knows as Linux for ARM, so Image may be "
        "another system, or be packed in a vendor's own way");
  }

  std::vector<FileToWrite> files;
  for (const PartFile& file : listing.files) {
    result.files.push_back({folder / file.name, file.bytes.size(), file.part});
    check_destination(result.files.back().path, input);
    files.push_back({result.files.back().path, {{0, file.bytes}}});
  }
  make_folder(folder);
  write_files(files);
  return result;
}

}  // namespace piggy::job
