#include "image/kernel/heritage.h"

#include <algorithm>

#include "image/kernel/kernel.h"
#include "image/nest/nest.h"

namespace piggy::image {
namespace {

bool runs_where_it_is_put(const Part& part) {
  const auto* header = part.as<uimage::Header>();
  const auto* image = part.as<fit::Image>();
  return (header != nullptr && header->type == uimage::Type::kernel_noload) ||
         (image != nullptr && image->type == "kernel_noload");
}

void inherit_piggys_options(const Part& zimage, const abi::Descriptor& descriptor,
                            Heritage& heritage) {
  heritage.cpu = descriptor.cpu;
  heritage.text_offset = descriptor.text_offset;
  heritage.bss_size = descriptor.bss_size;
  heritage.initrd = zimage.bytes.slice(descriptor.initrd.offset, descriptor.initrd.size).copy();
  if (descriptor.hook_offset != 0) {
    heritage.hook = zimage.bytes.slice(0, descriptor.stub_size).from(descriptor.hook_offset).copy();
  }
}

void inherit_stub(const Part& zimage, const ZImageFacts& stub, Heritage& heritage) {
  heritage.stub = stub;
  heritage.text_offset = stub.text_offset;
  heritage.bss_size = stub.bss_size;
  heritage.kernel_address = stub.kernel_address;
  heritage.had_efi_entry = stub.has_efi_entry;
  if (stub.descriptor) inherit_piggys_options(zimage, *stub.descriptor, heritage);

  // Where the stub's code shows nothing, a tree that is there is taken to be there for a reason.
  const Part* tree = zimage.child(Role::appended_dtb);
  if (tree != nullptr && (stub.reads_appended_dtb || !stub.finds_own_address.has_value())) {
    heritage.dtb = tree->bytes.copy();
  }
}

// U-Boot put the Image itself at `address`. A stub finds that place unaided if RAM starts at a
// multiple of 128 MiB.
void inherit_address(uint32_t address, Heritage& heritage) {
  const uint32_t past_boundary = address % (128 * kMiB);
  if (!heritage.text_offset && past_boundary < kMiB) heritage.text_offset = past_boundary;
  if (heritage.text_offset != past_boundary) heritage.kernel_address = address;
}

void inherit_arm32(ByteView image, Heritage& heritage) {
  const std::optional<unsigned> oldest = oldest_architecture(image);
  if (!heritage.cpu && oldest >= 5U) heritage.cpu = static_cast<Cpu>(oldest.value_or(0));
  const bool has_address = heritage.load_address && *heritage.load_address <= UINT32_MAX;
  if (!heritage.stub && !has_address) return;
  if (!heritage.text_offset) heritage.text_offset = text_offset_in_code(image);
  if (!heritage.stub) inherit_address(heritage.load_address.value_or(0), heritage);
  // With a fixed address, any start of RAM below it puts the kernel in the same place.
  if (!heritage.text_offset && heritage.kernel_address) {
    heritage.text_offset = *heritage.kernel_address % (2 * kMiB);
  }
}

}  // namespace

Heritage heritage_of(const std::vector<const Part*>& path, std::string_view configuration) {
  Heritage heritage;
  size_t trees = 0;
  for (const Part* part : path) {
    if (const auto* stub = part->as<ZImageFacts>()) inherit_stub(*part, *stub, heritage);
    if (part->load.value_or(0) != 0 && part->load == part->entry && !runs_where_it_is_put(*part)) {
      heritage.load_address = part->load;
    }
    if (const auto* prefix = part->as<PrefixFacts>()) heritage.prefix_size = prefix->size;
    heritage.had_efi_entry |= part->kind == Kind::efi_zboot;
    heritage.was_signed |= part->is_signed;
    trees += std::ranges::count(part->children, Role::appended_dtb, &Part::role);
  }
  if (path.back()->kind != Kind::arm64_image && path.back()->kind != Kind::elf) {
    inherit_arm32(path.back()->bytes, heritage);
  }
  heritage.has_leftovers =
      trees > 1 ||
      (heritage.dtb.empty() && companion(path, Role::device_tree, configuration) != nullptr) ||
      (heritage.initrd.empty() && companion(path, Role::ramdisk, configuration) != nullptr);
  return heritage;
}

}  // namespace piggy::image
