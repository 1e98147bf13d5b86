// What flat, info, unpack, repack, zimage, uimage and check do with their input.
#include "boot/check.h"
#include "elf/attributes.h"
#include "fuzz/target.h"
#include "image/flat/flat.h"
#include "image/kernel/kernel.h"
#include "image/nest/rebuild.h"
#include "image/nest/scan.h"
#include "image/zimage/zimage.h"

namespace piggy::fuzz {
namespace {

using image::Part;

// An ELF file may ask for gigabytes of padding, and get them.
bool is_small(const image::Flat& flat) { return end_of(flat.pieces) <= kUnpackLimit; }

void make_zimage_of(ByteView input, const image::KernelOptions& options) {
  attempt([&](Diagnostics& diagnostics) {
    const image::Kernel kernel = image::read_kernel(input, options, diagnostics);
    const image::ZImage zimage =
        image::make_zimage(kernel, {.codec = abi::Codec::none, .threads = 1}, diagnostics);
    require(image::read_zimage(zimage.bytes).descriptor.has_value(), "piggy knows its own zImage");
  });
}

void run_elf(ByteView input) {
  const elf::File file = elf::read_elf(input);
  attempt([&](Diagnostics&) { elf::read_symbols(file); });
  attempt([&](Diagnostics&) { elf::read_attributes(file); });
  for (const image::FlatFormat format : {image::FlatFormat::ihex, image::FlatFormat::srec}) {
    attempt([&](Diagnostics& diagnostics) {
      image::flatten(file, {.remove = {".note*"}, .format = format}, diagnostics);
    });
  }
  Diagnostics diagnostics;
  if (!is_small(image::flatten(file, {}, diagnostics))) return;
  make_zimage_of(input, {});
  if (!is_small(image::flatten(file, {.as_objcopy = true, .allow_padding = true}, diagnostics))) {
    return;
  }
  image::flatten(file, {.as_objcopy = true, .allow_padding = true, .gap_fill = 0xff}, diagnostics);
}

// Throws if unpacking or flattening the kernel in it would take long.
Part open_small(ByteView input) {
  Part root = image::open_nest(input, kUnpackLimit);
  std::vector<const Part*> parts = image::path_to_kernel(root);
  parts.push_back(&image::innermost(root));
  for (const Part* part : parts) {
    Diagnostics diagnostics;
    if (part->kind == image::Kind::elf &&
        !is_small(image::flatten(elf::read_elf(part->bytes), {}, diagnostics))) {
      throw OverLimit("the flat image is large");
    }
  }
  return root;
}

void run_nest(ByteView input) {
  const Part root = open_small(input);
  for (const Diagnostic& fault : image::faults_of(root)) to_string(fault);
  attempt([&](Diagnostics& diagnostics) {
    if (const auto* fit = root.as<image::fit::Fit>()) image::fit::review(*fit, diagnostics);
  });
  attempt([&](Diagnostics& diagnostics) {
    image::uimage::review({.load = 0x40008000, .entry = 0x40008000}, image::uimage::examine(input),
                          diagnostics);
  });
  make_zimage_of(input, {.cpu = abi::Cpu::armv7});
}

void run_repack(ByteView input) {
  static const Bytes tree = fixture("board.dtb");
  const Part root = image::open_nest(input, kUnpackLimit);
  image::require_sound(root);
  Diagnostics diagnostics;
  require(input == image::rebuild(root, {}, {}, diagnostics), "no change gives the same bytes");

  const std::vector<const Part*> path = image::path_to_kernel(root);
  if (path.empty()) return;
  const auto is_opaque = [](const Part* part) {
    return part->kind == image::Kind::zimage || part->kind == image::Kind::efi_zboot;
  };
  const Part* kernel = *std::find_if(path.begin(), path.end() - 1, is_opaque);
  image::Replacements replacements = {{kernel, {fixture("Image")}}};
  for (const image::Role role : {image::Role::device_tree, image::Role::ramdisk}) {
    if (const Part* part = image::companion(path, role); part != nullptr && part->is_follower()) {
      replacements[part] = {tree};
    } else if (part != nullptr && std::none_of(path.begin(), path.end(), is_opaque)) {
      replacements[&image::innermost(*part)] = {tree};
    }
  }
  image::open_nest(image::rebuild(root, replacements, {.threads = 1}, diagnostics), kMiB);
  show(diagnostics);
}

void run_scan(ByteView input) {
  for (const image::Find& find : image::scan(input, 1, kUnpackLimit).finds) {
    const ByteView bytes = find.part.with_followers();
    require(input.holds(bytes.origin(), bytes.size()), "a find lies in the file");
    if (find.fault || find.part.kind == image::Kind::unknown) continue;
    require(image::open_outline(input.from(bytes.origin())).with_followers() == bytes,
            "--offset opens what was found");
  }
}

void run_check(ByteView input) {
  const Part root = open_small(input);
  const boot::Setup setups[] = {{},
                                {.ram = {boot::Range::sized(0x40000000, 64 * kMiB)},
                                 .layout = {.file = 0x40008000,
                                            .tree = boot::Range::sized(0x40010000, 4 * kKiB),
                                            .initrd = boot::Range::sized(0x40020000, kMiB)},
                                 .core = boot::core_named("cortex-a7"),
                                 .mhz = 500},
                                {.layout = {.file = 0x41000000}}};
  for (const boot::Setup& setup : setups) {
    attempt([&](Diagnostics& diagnostics) {
      const boot::Hints hints = {.file_address = setup.layout.file,
                                 .loader_has_tree = !setup.layout.tree.empty()};
      boot::check(boot::read_subject(root, hints, diagnostics), setup, diagnostics);
    });
  }
}

}  // namespace

std::vector<Target> image_targets() {
  return {{"elf", run_elf, 3000},
          {"nest", run_nest, 3000},
          {"repack", run_repack, 2000},
          {"scan", run_scan, 2000},
          {"check", run_check, 2000}};
}

}  // namespace piggy::fuzz
