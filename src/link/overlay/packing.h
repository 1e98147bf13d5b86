// Compressed load images.
//
// A packed image is smaller than its section, which moves whatever is stored after it. The image
// may itself hold such addresses, so packing and layout take turns. After the first round the room
// for an image only grows, so they come to rest.
#pragma once

#include <map>

#include "link/overlay/analysis/members.h"
#include "link/overlay/streams.h"

namespace piggy::link::overlay {

class Packer {
 public:
  Packer(const std::vector<Member*>& members, const Render& render);

  // The codec that saves most once its decoder is paid for, which may be none.
  abi::OverlayCodec choose_codec(const Layout& layout,
                                 const std::function<uint32_t(abi::OverlayCodec)>& decoder_size);

  // Packs those images that shrink, and returns the layout in which they all fit.
  Layout pack_all(abi::OverlayCodec codec, Placement& placement,
                  const std::function<Layout()>& lay_out);

 private:
  struct Image {
    Member* member = nullptr;
    Bytes bytes{};
    std::map<abi::OverlayCodec, Bytes> streams{};  // of those bytes
    bool has_changed = false;                      // by the last layout

    const Bytes& stream(abi::OverlayCodec codec);
  };

  void read_images(const Layout& layout);

  std::vector<Image> images_;
  const Render& render_;
};

// In the file, a packed section keeps its address and its symbols but has no content, and a new
// section NAME.packed has the stream. So whatever loads sections or segments gets it right.
void store_packed(const Members& members, Layout& layout);

}  // namespace piggy::link::overlay
