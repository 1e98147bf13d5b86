#include "stub/survey.h"

namespace piggy::stub {
namespace {

constexpr Address kUsualAtagsOffset = 0x100;

Range tree_at(Address address) {
  return Range::sized(address, address != 0 ? fdt::size_of_tree(pointer_to(address)) : 0);
}

Range atags_at(Address address) {
  return Range::sized(address, address != 0 ? atags::size_of_list(pointer_to(address)) : 0);
}

// Some loaders write ATAGs at the usual place and pass no pointer.
Range usual_atags(const abi::Descriptor& zimage, Address load_address, const Board& board) {
  const Address ram = zimage.kernel_address != 0 ? zimage.kernel_address - zimage.text_offset
                                                 : find_start_of_ram(load_address, board, false);
  return atags_at(ram + kUsualAtagsOffset);
}

}  // namespace

void survey(const abi::Descriptor& zimage, Address load_address, Address parameters,
            Situation& situation) {
  const bool is_arm32 = zimage.cpu != abi::Cpu::arm64;
  const Range loaders_tree = tree_at(parameters);
  const Range appended =
      tree_at((zimage.options & abi::kAppendedDtb) != 0 ? load_address + zimage.file_size : 0);
  const Range tree = appended.empty() ? loaders_tree : appended;
  Board& board = situation.board;
  if (!tree.empty()) read_board(fdt::Tree(pointer_to(tree.start)), board);

  Range list;
  const bool ignores_atags = !appended.empty() && (zimage.options & abi::kIgnoreAtags) != 0;
  if (is_arm32 && loaders_tree.empty() && !ignores_atags) {
    list = atags_at(parameters);
    if (list.empty() && !appended.empty()) list = usual_atags(zimage, load_address, board);
  }
  if (!list.empty()) read_board(reinterpret_cast<const atags::Tag*>(pointer_to(list.start)), board);

  situation.parameters_are_tree = !tree.empty();
  situation.parameters_are_appended = !appended.empty();
  situation.parts.parameters = !tree.empty()   ? tree
                               : !list.empty() ? list
                                               : Range{parameters, parameters};
  if (!appended.empty()) {
    situation.folded_atags = list;
    board.reserved.add(loaders_tree);
  }
  locate_zimage(zimage, load_address, situation);
  if (is_arm32) doubt_banks(situation);
}

}  // namespace piggy::stub
