// Compressed load images.
//
// A packed image is smaller than its section, which moves whatever is stored after it. The image
// may itself hold such addresses, so packing and layout take turns. After the first round the room
// for an image only grows, so they come to rest.
#pragma once

#include <map>

#include "link/layout/maker.h"
#include "link/overlay/analysis/members.h"
#include "link/overlay/packing/choice.h"
#include "link/overlay/packing/start_up.h"
#include "link/overlay/runtime/runtime.h"
#include "link/overlay/traffic/traffic.h"

namespace piggy::link::overlay {

class Packer : public Maker {
 public:
  Packer(const Options& options, const Members& members, const Runtime& runtime,
         const Traffic& traffic);

  std::vector<OutputId> reads(Step step, const Layout& layout) const override;
  Changes resize(const View& view, Diagnostics& diagnostics) override;

  // These hold once the layout has settled.
  abi::OverlayCodec codec_of(const Member& member) const {
    return is_packed(member) ? packed_.at(&member).codec : abi::OverlayCodec::none;
  }
  // The manager's function that unpacks any of the images; empty if none is linked.
  std::string_view unpacker() const { return decoders_.unpacker(); }
  // What the manager needs for that.
  Parts parts() const;
  bool is_packed(const Member& member) const { return packed_.contains(&member); }
  // In the file, a packed section keeps its address and its symbols but has no content, and a new
  // section NAME.packed has the stream. So whatever loads sections or segments gets it right.
  Layout with_streams(Layout layout) const;

 private:
  struct Image {
    const Member* member = nullptr;
    Candidate candidate{};
    abi::OverlayCodec codec = abi::OverlayCodec::none;  // chosen once, in the first round
    Bytes bytes{};
    std::map<abi::OverlayCodec, Bytes> streams{};  // of those bytes
    bool has_changed = false;                      // by the last layout

    const Bytes& stream(abi::OverlayCodec with);
  };
  struct Packed {
    abi::OverlayCodec codec = abi::OverlayCodec::none;
    Bytes stream{};
  };

  bool has_choice() const;
  void check(const View& view, Diagnostics& diagnostics) const;
  void take_images(const std::vector<Bytes>& rendered);
  Changes add_decoders(const Addresses& addresses, Diagnostics& diagnostics);
  uint32_t size_of_decoders(Decoders decoders, const Addresses& addresses) const;
  Changes make_room(const Placement& placement);
  void report(const Layout& layout, Diagnostics& diagnostics) const;

  const Options& options_;
  const Members& members_;
  const Runtime& runtime_;
  const Traffic& traffic_;
  std::vector<const Member*> overlays_, data_;  // those that are to be packed
  std::vector<Image> images_;                   // of those, the ones that may yet shrink
  bool has_started_ = false;
  bool has_reported_ = false;
  int round_ = 0;
  Decoders decoders_;
  std::optional<StartUpThunks> thunks_;
  std::unordered_map<const Member*, Packed> packed_;
};

}  // namespace piggy::link::overlay
