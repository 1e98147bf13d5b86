// Compressed load images.
//
// A packed image is smaller than its section, which moves whatever is stored after it. The image
// may itself hold such addresses, so packing and layout take turns. After the first round the room
// for an image only grows, so they come to rest.
#pragma once

#include <span>

#include "link/overlay/members.h"
#include "link/overlay/streams.h"

namespace piggy::link::overlay {

// The codec that saves most once its decoder is paid for, which may be none.
abi::OverlayCodec choose_codec(std::span<Member* const> members, const Layout& layout,
                               const Render& render,
                               const std::function<uint32_t(abi::OverlayCodec)>& decoder_size);

// Packs those images that shrink, and returns the layout in which they all fit.
Layout pack_images(std::vector<Member*> members, abi::OverlayCodec codec, Layout layout,
                   Placement& placement, const std::function<Layout()>& lay_out,
                   const Render& render);

// Reports each section that the program still copies from its load address.
void check_copies(std::span<Member* const> members, const Layout& layout,
                  const Placement& placement, const Inputs& inputs, const SymbolTable& symbols,
                  std::string_view help, Diagnostics& diagnostics);

// In the file, a packed section keeps its address and its symbols but has no content, and a new
// section NAME.packed has the stream. So whatever loads sections or segments gets it right.
void store_packed(const Member& member, Layout& layout);

}  // namespace piggy::link::overlay
