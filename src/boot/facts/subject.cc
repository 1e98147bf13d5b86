#include "boot/facts/subject.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "image/kernel/kernel.h"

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

void review_labels(const uimage::Header& header, bool is_arm64, Diagnostics& diagnostics) {
  using uimage::Architecture;
  if (header.os != uimage::Os::linux_kernel) {
    fail(diagnostics,
         fmt::format("the image's system is \"{}\", so U-Boot does not start it as Linux",
                     uimage::name_of(header.os).title),
         "make it again with --os linux");
  }
  if (!is_arm64 && header.architecture != Architecture::arm) {
    fail(diagnostics,
         fmt::format("the kernel is for 32-bit ARM, but the image's architecture is \"{}\"",
                     uimage::name_of(header.architecture).title),
         "make it again with --arch arm");
  }
}

void review(uimage::Header header, const uimage::Payload& payload, const Hints& hints,
            Diagnostics& diagnostics) {
  review_labels(header, payload.is_arm64, diagnostics);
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
  if (header.type == uimage::Type::kernel_noload && header.entry > 0x20 && !payload.is_arm64 &&
      header.compression == uimage::Compression::none) {
    fail(diagnostics,
         fmt::format("U-Boot adds a kernel_noload's entry, {:#x}, to the address of the kernel",
                     header.entry),
         "use --entry 0");
  }
  uimage::review(header, payload, diagnostics, Severity::error);
}

Companion companion_in(const Part& container, Role role, const Hints& hints) {
  const Part* part = image::companion({&container}, role, hints.configuration);
  if (part == nullptr) return {};
  const ByteView unpacked = image::innermost(*part).bytes;
  const bool is_compressed = role == Role::device_tree && unpacked.data() != part->bytes.data();
  return {is_compressed ? unpacked : part->bytes, part->load, is_compressed};
}

void read_configuration(const Part& root, const Hints& hints, Container& container) {
  const image::fit::Configuration* configuration =
      root.as<image::fit::Fit>()->configuration(hints.configuration);
  if (configuration == nullptr) return;
  container.has_overlays = configuration->device_trees.size() > 1;
  for (const Part& part : root.children) {
    const auto* node = part.as<image::fit::Image>();
    if (node == nullptr || !node->load || node->name == configuration->kernel ||
        std::ranges::count(configuration->loadables, node->name) == 0) {
      continue;
    }
    container.loadables.push_back({fmt::format("loadable \"{}\"", printable(node->name)),
                                   *node->load, image::innermost(part).bytes.size()});
  }
}

// Takes the container off the front of `path`.
Container read_container(Path& path, bool is_arm64, const Hints& hints, Diagnostics& diagnostics) {
  const Part& root = *path[0];
  const auto* fit = root.as<image::fit::Fit>();
  if (fit != nullptr) image::fit::review(*fit, diagnostics);
  const auto* node = fit != nullptr ? path[1]->as<image::fit::Image>() : nullptr;
  const uimage::Header header =
      node != nullptr ? header_of(*node, diagnostics) : *root.as<uimage::Header>();
  path.erase(path.begin(), path.begin() + (fit != nullptr ? 2 : 1));
  review(header, payload_of(*path[0], is_arm64), hints, diagnostics);
  Container container = {.name = fit != nullptr ? "FIT" : "uImage",
                         .load = header.type == uimage::Type::kernel_noload
                                     ? std::nullopt
                                     : std::optional(header.load),
                         .data = path[0]->with_followers(),
                         .is_compressed = path[0]->as<image::StreamFacts>() != nullptr,
                         .has_addresses = node == nullptr || (node->load && node->entry),
                         .ramdisk = companion_in(root, Role::ramdisk, hints),
                         .tree = companion_in(root, Role::device_tree, hints)};
  if (fit != nullptr) read_configuration(root, hints, container);
  return container;
}

void read_arm64_headers(ByteView image, Subject& subject) {
  constexpr uint64_t kRunsAnywhere = 1 << 3;
  constexpr uint64_t kPageSizes[] = {0, 4 * kKiB, 16 * kKiB, 64 * kKiB};
  const uint64_t flags = image.read<image::Arm64Header>(0).flags;
  subject.runs_anywhere = (flags & kRunsAnywhere) != 0;
  subject.page_size = kPageSizes[flags >> 1 & 3];
  subject.is_relocatable = image.find("KASLR enabled").has_value();

  // Before Linux 3.17 the header gives no size, and U-Boot assumes one.
  const auto header = subject.payload.read<image::Arm64Header>(0);
  subject.header = {header.image_size != 0 ? header.image_size.value() : 16 * kMiB,
                    (header.flags & kRunsAnywhere) != 0};
}

void read_arm_tables(ByteView image, Subject& subject) {
  subject.processors = image::find_processor_table(image);
  if (!subject.processors) return;
  const uint32_t address = subject.processors->link_address;
  if (!subject.text_offset) subject.text_offset = address & 0x0fffffff;
  if (const auto bss = image::find_bss(image, address)) {
    subject.bss_size = bss->end - std::min<uint64_t>(bss->end, image.size());
  }
}

void read_kernel(const Part& kernel, Subject& subject) {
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
  subject.is_arm64 ? read_arm64_headers(kernel.bytes, subject)
                   : read_arm_tables(kernel.bytes, subject);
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
  const std::optional<uint64_t> kernels_bss_size = subject.bss_size;
  subject.bss_size = std::max(subject.bss_size, std::optional<uint64_t>(stub.bss_size));
  subject.fixed_address = stub.kernel_address;
  bool reads_tree = stub.reads_appended_dtb;
  if (const auto& piggys = stub.descriptor) {
    text_offset = piggys->text_offset;
    subject.bss_size = std::max(kernels_bss_size, std::optional<uint64_t>(piggys->bss_size));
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
  if (root.kind == Kind::android) {
    throw Error(
        "piggy does not know where the loaders of Android images put their sections",
        "take the kernel out with piggy unpack, and check that with the header's addresses");
  }
  const Part& kernel = *path.back();
  if (kernel.kind == Kind::unknown) {
    throw Error("the payload is not a Linux kernel for ARM or arm64, so its boot cannot be judged",
                "piggy info shows what this file holds");
  }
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
    subject.is_compressed = !subject.container;
    const std::optional<abi::Codec> codec = path[0]->as<image::StreamFacts>()->codec;
    subject.is_codec_for_u_boot = (!codec || compress::facts_of(*codec).is_for_u_boot) &&
                                  !compress::is_legacy_lz4(path[0]->bytes);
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
