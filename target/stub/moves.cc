#include "stub/moves.h"

#include "stub/plan/atags.h"
#include "stub/plan/fdt_editor.h"

namespace piggy::stub {
namespace {

void move(const Range& from, const Range& to) {
  if (from.start == to.start) return;
  __builtin_memmove(pointer_to(to.start), pointer_to(from.start), from.size());
}

void set_address(fdt::Editor& tree, fdt::Node node, const char* name, Address address) {
  fdt::Cell cells[2];
  const uint32_t count = uint64_t{address} >> 32 != 0 ? 2 : 1;
  fdt::put_number(cells, address, count);
  tree.set(node, name, cells, 4 * count);
}

bool rewrite_tree(const abi::Descriptor& zimage, const Moves& moves, const Range& initrd) {
  fdt::Editor tree(fdt::Tree(pointer_to(moves.from.parameters.start)),
                   pointer_to(moves.to.parameters.start), moves.to.parameters.size());
  if (!moves.folded_atags.empty()) {
    atags::fold(reinterpret_cast<const atags::Tag*>(pointer_to(moves.folded_atags.start)),
                (zimage.options & abi::kExtendCommandLine) != 0, tree);
  }
  if (!initrd.empty()) {
    const fdt::Node chosen = tree.top_node("chosen");
    set_address(tree, chosen, "linux,initrd-start", initrd.start);
    set_address(tree, chosen, "linux,initrd-end", initrd.end);
    tree.move_reservation(moves.from.initrd, initrd);
  }
  return tree.succeeded();
}

bool move_parameters(const abi::Descriptor& zimage, const Moves& moves) {
  const Parts& from = moves.from;
  const Parts& to = moves.to;
  if (to.parameters == from.parameters) return true;

  // A carried initrd is moved with its padding, which is no part of it.
  const Range initrd =
      zimage.initrd.size != 0 ? Range::sized(to.initrd.start, zimage.initrd.size) : to.initrd;
  if (moves.parameters_are_tree) return rewrite_tree(zimage, moves, initrd);
  move(from.parameters, to.parameters);
  if (to.parameters.size() > from.parameters.size()) {
    atags::set_initrd(pointer_to(to.parameters.start), initrd);
  }
  return true;
}

}  // namespace

Failure make_moves(const abi::Descriptor& zimage, const Moves& moves) {
  move(moves.from.initrd, moves.to.initrd);
  if (!move_parameters(zimage, moves)) return Failure::bad_tree;
  move(moves.from.payload, moves.to.payload);
  return Failure::none;
}

}  // namespace piggy::stub
