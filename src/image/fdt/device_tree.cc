#include "image/fdt/device_tree.h"

#include <fmt/core.h>
#include <libfdt.h>

#include "base/error.h"

namespace piggy::image {
namespace {

// Before version 16, a node's name must be a path. libfdt 1.6.1 crashes on a root's that is not.
int check_fully(ByteView aligned) {
  const void* tree = aligned.data();
  if (aligned.size() >= sizeof(fdt_header) && fdt_check_header(tree) == 0) {
    const int root = fdt_next_node(tree, -1, nullptr);
    if (root >= 0 && fdt_get_name(tree, root, nullptr) == nullptr) return -FDT_ERR_BADSTRUCTURE;
  }
  return fdt_check_full(tree, aligned.size());
}

}  // namespace

ByteView checked_view(ByteView input) {
  if (!input.has_at(0, "\xd0\x0d\xfe\xed")) {
    const bool is_source = input.find("/dts-v1/") || input.find("compatible");
    throw Error(is_source ? "this is the source of a device tree, not a DTB" : "this is not a DTB",
                "compile the .dts with dtc -O dtb, or take the .dtb from the kernel's build");
  }
  const uint32_t size = input.read<Be32>(4, "the DTB's header");
  const ByteView tree = input.slice(0, size, "the DTB");
  // libfdt takes only an aligned tree.
  const Bytes copy = reinterpret_cast<uintptr_t>(tree.data()) % 8 != 0 ? tree.copy() : Bytes();
  if (const int error = check_fully(copy.empty() ? tree : ByteView(copy)); error != 0) {
    throw Error(fmt::format("the DTB is corrupt ({})", fdt_strerror(error)),
                "copy or compile it again");
  }
  return tree;
}

Bytes checked_tree(ByteView input) { return checked_view(input).copy(); }

uint32_t content_size(const Bytes& tree) {
  return fdt_off_dt_strings(tree.data()) + fdt_size_dt_strings(tree.data());
}

}  // namespace piggy::image
