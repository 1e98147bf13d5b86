#include "boot/subject.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "image/kernel.h"

namespace piggy::boot {
namespace {

namespace uimage = image::uimage;
using image::Kind;
using image::Part;
using image::Role;
using Path = std::vector<const Part*>;

void fail(Diagnostics& diagnostics, std::string message, std::string help) {
  diagnostics.add({Severity::error, std::move(message), {}, std::move(help)});
}

// A FIT's image has the fields of a uImage's header, as words.
uimage::Header header_of(const image::fit::Image& node, Diagnostics& diagnostics) {
  using namespace uimage;
  Header header = {.os = named<Os>(node.os).value_or(Os{}),
                   .architecture = named<Architecture>(node.architecture).value_or(Architecture{}),
                   .type = named<Type>(node.type).value_or(Type{}),
                   .compression = named<Compression>(node.compression).value_or(Compression::none),
                   .load = node.load.value_or(0),
                   .entry = node.entry.value_or(node.load.value_or(0))};
  if (header.type == Type::kernel && (!node.load || !node.entry)) {
    fail(diagnostics,
         fmt::format("the FIT's image \"{}\" has no {} address", node.name,
                     node.load ? "entry" : "load"),
         "give it both load and entry, or the type kernel_noload");
  }
  return header;
}

uimage::Payload payload_of(const Part& data, bool is_arm64) {
  const auto* stream = data.as<image::StreamFacts>();
  if (stream == nullptr) {
    return {data.bytes, uimage::Compression::none, data.bytes.size(), is_arm64};
  }
  return {data.bytes,
          stream->codec ? uimage::named<uimage::Compression>(compress::name_of(*stream->codec))
                        : uimage::Compression::bzip2,
          stream->unpacked_size, is_arm64};
}

void review(uimage::Header header, const uimage::Payload& payload, const Hints& hints,
            Diagnostics& diagnostics) {
  if (header.type == uimage::Type::multi) header.type = uimage::Type::kernel;
  if (header.type != uimage::Type::kernel && header.type != uimage::Type::kernel_noload) {
    fail(diagnostics,
         fmt::format("the image's type is \"{}\", which bootm does not start",
                     uimage::name_of(header.type).title),
         "make it again with the type kernel");
  }
  if (header.compression == uimage::Compression::none && hints.file_address == header.load &&
      header.entry == header.load + uimage::kHeaderSize) {
    diagnostics.warn(
        "this uImage is meant to run in place, which only old U-Boots see from these addresses; "
        "newer ones move the payload over its header, and hang",
        fmt::format("use --load {0:#x} --entry {0:#x}; the file itself may stay at {1:#x}",
                    header.entry, header.load));
    header.load = header.entry;
  }
  // A zImage starts with eight no-ops. Other entries past the start have their own message.
  const uint64_t skipped = header.entry - header.load;
  if (header.type == uimage::Type::kernel && skipped > 0x20 && skipped != uimage::kHeaderSize &&
      skipped < payload.unpacked_size) {
    diagnostics.warn(
        fmt::format("the entry is {:#x} bytes into the kernel", skipped),
        fmt::format("Linux is entered at its first byte: use --entry {:#x}", header.load));
  }
  uimage::review(header, payload, diagnostics, Severity::error);
}

Companion companion_in(const Part& container, Role role, const Hints& hints) {
  const Part* part = image::companion({&container}, role, hints.configuration);
  return part == nullptr ? Companion{} : Companion{part->bytes, part->load};
}

// Takes the container off the front of `path`.
Container read_container(Path& path, bool is_arm64, const Hints& hints, Diagnostics& diagnostics) {
  const Part& root = *path[0];
  const auto* fit = root.as<image::fit::Fit>();
  if (fit != nullptr) image::fit::review(*fit, diagnostics);
  const uimage::Header header = fit != nullptr
                                    ? header_of(*path[1]->as<image::fit::Image>(), diagnostics)
                                    : *root.as<uimage::Header>();
  path.erase(path.begin(), path.begin() + (fit != nullptr ? 2 : 1));
  review(header, payload_of(*path[0], is_arm64), hints, diagnostics);
  return {.name = fit != nullptr ? "FIT" : "uImage",
          .load = header.type == uimage::Type::kernel_noload ? std::nullopt
                                                             : std::optional(header.load),
          .data = path[0]->with_followers(),
          .is_compressed = path[0]->as<image::StreamFacts>() != nullptr,
          .must_stay_whole = fit != nullptr || header.type == uimage::Type::multi,
          .ramdisk = companion_in(root, Role::ramdisk, hints),
          .tree = companion_in(root, Role::device_tree, hints)};
}

void read_kernel(const Part& kernel, Subject& subject) {
  constexpr uint64_t kRunsAnywhere = 1 << 3;
  subject.image_size = kernel.bytes.size();
  subject.oldest_cpu = subject.is_arm64
                           ? abi::Cpu::arm64
                           : static_cast<abi::Cpu>(std::max(
                                 image::oldest_architecture(kernel.bytes).value_or(5), 5U));
  const auto* facts = kernel.as<image::ImageFacts>();
  if (facts == nullptr) return;
  subject.release = facts->release;
  subject.text_offset = facts->text_offset;
  if (facts->size_in_memory) {
    subject.bss_size =
        *facts->size_in_memory - std::min(*facts->size_in_memory, subject.image_size);
  }
  subject.runs_anywhere =
      subject.is_arm64 && (kernel.bytes.read<image::Arm64Header>(0).flags & kRunsAnywhere) != 0;
}

void read_appended_tree(const Part& zimage, bool is_read, const Hints& hints, Subject& subject,
                        Diagnostics& diagnostics) {
  const Part* trailer = zimage.child(Role::trailer);
  if (trailer != nullptr && trailer->bytes.find("/dts-v1/")) {
    fail(diagnostics, "what is appended to the zImage is the source of a device tree, not a DTB",
         "compile it with dtc -O dtb, and append that");
  }
  const Part* tree = zimage.child(Role::appended_dtb);
  if (tree == nullptr) return;
  const bool has_other =
      hints.loader_has_tree || (subject.container && !subject.container->tree.bytes.empty());
  if (!is_read) {
    diagnostics.add({has_other ? Severity::warning : Severity::error,
                     "a device tree is appended, but this stub does not look for one",
                     {},
                     "pass the tree from the loader, or use piggy zimage --dtb"});
    return;
  }
  subject.appended_tree = tree->bytes;
  if (has_other) {
    diagnostics.warn("the appended device tree takes the place of the loader's",
                     "the kernel will not see the loader's command line, RAM or initrd");
  }
}

void read_stub(const Part& zimage, const Hints& hints, Subject& subject, Diagnostics& diagnostics) {
  const image::ZImageFacts& stub = subject.stub.emplace(*zimage.as<image::ZImageFacts>());
  std::optional<uint64_t> text_offset = stub.text_offset;
  if (stub.bss_size) subject.bss_size = stub.bss_size;
  subject.fixed_address = stub.kernel_address;
  bool reads_tree = stub.reads_appended_dtb;
  if (const auto& piggys = stub.descriptor) {
    text_offset = piggys->text_offset;
    subject.bss_size = piggys->bss_size;
    subject.oldest_cpu = std::max(subject.oldest_cpu, piggys->cpu);
    if (piggys->kernel_address != 0) subject.fixed_address = piggys->kernel_address;
    reads_tree = (piggys->options & abi::kAppendedDtb) != 0;
  } else if (!stub.finds_own_address && !hints.fixed_address) {
    diagnostics.note("the stub does not show how it finds RAM; assuming from its own address",
                     "if it was built for a fixed address, give that with --zreladdr");
  }
  if (text_offset && subject.text_offset && text_offset != subject.text_offset &&
      !subject.is_arm64) {
    fail(diagnostics,
         fmt::format("the stub has the text offset {:#x}, but the kernel was built for {:#x}",
                     *text_offset, *subject.text_offset),
         fmt::format("make the zImage again with --text-offset {:#x}", *subject.text_offset));
  }
  if (text_offset) subject.text_offset = text_offset;
  read_appended_tree(zimage, reads_tree, hints, subject, diagnostics);
}

void take_hints(const Hints& hints, Subject& subject) {
  if (subject.stub && subject.stub->descriptor &&
      (hints.bss_size || hints.text_offset || hints.fixed_address)) {
    throw UsageError("piggy's stub states its own bss size, text offset and kernel address",
                     "leave out --bss-size, --text-offset and --zreladdr");
  }
  if (hints.bss_size) subject.bss_size = hints.bss_size;
  if (hints.text_offset) subject.text_offset = hints.text_offset;
  if (hints.fixed_address) subject.fixed_address = hints.fixed_address;
}

}  // namespace

bool Subject::is_older_than(unsigned major, unsigned minor) const {
  std::pair<unsigned, unsigned> version;
  const char* end = release.data() + release.size();
  const char* dot = std::from_chars(release.data(), end, version.first).ptr;
  if (dot == end || std::from_chars(dot + 1, end, version.second).ec != std::errc{}) return false;
  return version < std::pair(major, minor);
}

Subject read_subject(const Part& root, const Hints& hints, Diagnostics& diagnostics) {
  image::require_sound(root);
  Path path = image::path_to_kernel(root, hints.configuration);
  if (path.empty()) {
    throw Error("there is no kernel in this file that piggy can read",
                "check takes a zImage, an Image, a uImage or a FIT; piggy info shows what this is");
  }
  const Part& kernel = *path.back();
  Subject subject = {.file_size = root.with_followers().size(),
                     .is_arm64 = kernel.kind == Kind::arm64_image};
  if (root.kind == Kind::uimage || root.kind == Kind::fit) {
    subject.container = read_container(path, subject.is_arm64, hints, diagnostics);
  }
  if (path[0]->as<image::StreamFacts>() != nullptr) {
    if (!subject.container && !subject.is_arm64) {
      throw Error("this kernel is compressed, and has no stub or header that says so to a loader",
                  "make a zImage of it with piggy zimage, or wrap it with piggy uimage");
    }
    path.erase(path.begin());
  }

  const Part& entered = *path[0];
  if (entered.kind == Kind::efi_zboot) {
    throw Error("only UEFI starts an EFI zboot image, and it chooses the addresses itself",
                "for another loader, take the Image out with piggy unpack");
  }
  const bool is_zimage = entered.as<image::ZImageFacts>() != nullptr;
  if (entered.kind == Kind::elf || (&entered != &kernel && !is_zimage)) {
    throw Error(fmt::format("the kernel is {}, which a loader would run as code",
                            image::describe(entered.bytes)),
                "piggy build makes an Image, a zImage and a uImage of it");
  }
  subject.payload = entered.with_followers();
  read_kernel(kernel, subject);
  if (is_zimage) read_stub(entered, hints, subject, diagnostics);
  take_hints(hints, subject);
  return subject;
}

}  // namespace piggy::boot
