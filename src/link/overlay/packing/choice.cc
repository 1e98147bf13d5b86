#include "link/overlay/packing/choice.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace piggy::link::overlay {
namespace {

using abi::OverlayCodec;

// Of the profiled run's instructions: what reloads may spend on unpacking, and what draws a
// warning.
constexpr uint64_t kBudgetPercent = 5, kLargePercent = 25;
// Without a profile, what lz4 must save of an overlay that may be busy.
constexpr uint64_t kWorthwhilePercent = 5;

uint64_t beyond_a_copy(OverlayCodec codec, const Candidate& image) {
  return image.loads * (instructions_to_load(codec, image.size) -
                        instructions_to_load(OverlayCodec::none, image.size));
}

// The best use of one set of decoders.
class CodecChoice {
 public:
  CodecChoice(std::span<const Candidate> images, const Prices& prices, const Traffic& traffic,
              Decoders decoders)
      : images_(images), prices_(prices), decoders_(decoders), codecs_(images.size()) {
    for (size_t id = 0; id < images.size(); ++id) {
      if (images[id].named) {
        codecs_[id] = *images[id].named;
      } else if (!images[id].is_reloaded) {
        take_densest(id);
      } else if (traffic.is_profiled) {
        offer(id);
      } else if (saving(id, OverlayCodec::lz4) * 100 >= images[id].size * kWorthwhilePercent) {
        codecs_[id] = OverlayCodec::lz4;
      }
    }
    spend(traffic.instructions * kBudgetPercent / 100);
  }

  const std::vector<OverlayCodec>& codecs() const { return codecs_; }

  int64_t net_saving() const {
    Decoders used;
    int64_t total = 0;
    for (size_t id = 0; id < images_.size(); ++id) {
      used.add(codecs_[id]);
      if (!images_[id].named) total += saving(id, codecs_[id]);
    }
    return total - prices_.of_decoders(used);
  }

 private:
  // A move of one image to a denser codec.
  struct Offer {
    size_t id;
    OverlayCodec codec;
    double bytes_per_instruction;
  };

  uint64_t saving(size_t id, OverlayCodec codec) const {
    if (codec == OverlayCodec::none || !decoders_.has(codec)) return 0;
    return images_[id].size - std::min(images_[id].size, prices_.of_image(id, codec));
  }

  void take_densest(size_t id) {
    for (const OverlayCodec codec : {OverlayCodec::lz4, OverlayCodec::deflate}) {
      if (saving(id, codec) > saving(id, codecs_[id])) codecs_[id] = codec;
    }
  }

  // Where lz4 is the better buy, deflate is priced as a step up from it.
  void offer(size_t id) {
    const double fast = saving(id, OverlayCodec::lz4), dense = saving(id, OverlayCodec::deflate);
    const double fast_cost = beyond_a_copy(OverlayCodec::lz4, images_[id]);
    const double dense_cost = beyond_a_copy(OverlayCodec::deflate, images_[id]);
    offers_.push_back({id, OverlayCodec::lz4, fast / fast_cost});
    offers_.push_back({id, OverlayCodec::deflate,
                       std::min(dense / dense_cost, (dense - fast) / (dense_cost - fast_cost))});
  }

  void spend(uint64_t budget) {
    std::ranges::stable_sort(offers_, std::greater(), &Offer::bytes_per_instruction);
    for (const auto& [id, codec, rate] : offers_) {
      if (saving(id, codec) <= saving(id, codecs_[id])) continue;
      const uint64_t available = budget + beyond_a_copy(codecs_[id], images_[id]);
      const uint64_t cost = beyond_a_copy(codec, images_[id]);
      if (cost > available) continue;
      budget = available - cost;
      codecs_[id] = codec;
    }
  }

  std::span<const Candidate> images_;
  const Prices& prices_;
  Decoders decoders_;
  std::vector<OverlayCodec> codecs_;
  std::vector<Offer> offers_;
};

void note_unasked_slowness(std::span<const PackedOverlay> overlays, bool automatic,
                           Diagnostics& diagnostics) {
  uint64_t saved = 0, packed = 0, copied = 0;
  for (const auto& [image, codec, stored_size] : overlays) {
    saved += image.size - stored_size;
    packed += instructions_to_load(codec, image.size);
    copied += instructions_to_load(OverlayCodec::none, image.size);
  }
  const bool is_one = overlays.size() == 1;
  diagnostics.note(
      fmt::format("{} may be loaded again and again, and {} packed with lz4: that saves {}, and "
                  "a load takes about {} instructions, {} times as many as a copy",
                  is_one ? overlays[0].candidate.name : fmt::format("{} overlays", overlays.size()),
                  is_one ? "is" : "are", human_size(saved), with_commas(packed / overlays.size()),
                  packed / copied),
      fmt::format("{}name a codec, as in --compress-overlays=lz4",
                  automatic ? "give --overlay-profile to keep the busy ones fast, or " : ""));
}

// The profile may have missed a way to use the program.
void note_unprofiled(std::span<const PackedOverlay> overlays, Diagnostics& diagnostics) {
  uint64_t count = 0, instructions = 0;
  for (const auto& [image, codec, stored_size] : overlays) {
    if (image.named || image.is_reloaded || !image.can_be_evicted) continue;
    ++count;
    instructions += instructions_to_load(codec, image.size);
  }
  if (count == 0) return;
  diagnostics.note(fmt::format("{} that the profile loads at most once {} packed for size, and a "
                               "load takes about {} instructions",
                               count == 1 ? "an overlay" : fmt::format("{} overlays", count),
                               count == 1 ? "is" : "are", with_commas(instructions / count)),
                   "if another run keeps loading one, add a profile of that run");
}

void warn_of_slowdown(std::vector<PackedOverlay> overlays, const Traffic& traffic,
                      Diagnostics& diagnostics) {
  constexpr size_t kMostListed = 5;
  const auto cost_of = [](const PackedOverlay& each) {
    return beyond_a_copy(each.codec, each.candidate);
  };
  uint64_t total = 0;
  for (const PackedOverlay& each : overlays) total += cost_of(each);
  const uint64_t percent = total * 100 / std::max<uint64_t>(traffic.instructions, 1);
  if (percent < kLargePercent) return;

  Diagnostic warning{
      Severity::warning,
      fmt::format("by the profile, unpacking with {} adds {}% to the run's {} instructions",
                  name_of(overlays[0].codec), with_commas(percent),
                  with_commas(traffic.instructions)),
      {},
      fmt::format("without a codec, --compress-overlays spends at most {}% on reloads",
                  kBudgetPercent)};
  std::ranges::stable_sort(overlays, std::greater(), cost_of);
  overlays.resize(std::min(overlays.size(), kMostListed));
  for (const PackedOverlay& each : overlays) {
    warning.details.push_back(fmt::format("{}: {} loads, {} instructions", each.candidate.name,
                                          with_commas(each.candidate.loads),
                                          with_commas(cost_of(each))));
  }
  diagnostics.add(std::move(warning));
}

}  // namespace

std::string_view Decoders::unpacker() const {
  if (lz4 && deflate) return "__piggy_overlay_unpack_either";
  if (deflate) return "__piggy_overlay_unpack_deflate";
  return lz4 ? "__piggy_overlay_unpack_lz4" : "";
}

// A decoder pays for itself only over many images, so each set of them is tried.
std::vector<OverlayCodec> choose_codecs(std::span<const Candidate> candidates, const Prices& prices,
                                        const Traffic& traffic) {
  std::vector<OverlayCodec> best;
  int64_t best_saving = INT64_MIN;
  for (const Decoders decoders : {Decoders{}, {true, false}, {false, true}, {true, true}}) {
    const CodecChoice choice(candidates, prices, traffic, decoders);
    const int64_t saving = choice.net_saving();
    if (saving <= best_saving) continue;
    best = choice.codecs();
    best_saving = saving;
  }
  return best;
}

void report_slow_loads(std::span<const PackedOverlay> overlays, const Traffic& traffic,
                       bool automatic, Diagnostics& diagnostics) {
  if (traffic.is_profiled) note_unprofiled(overlays, diagnostics);
  std::vector<PackedOverlay> busy;
  for (const PackedOverlay& each : overlays) {
    if (each.candidate.is_reloaded) busy.push_back(each);
  }
  if (busy.empty()) return;
  const bool is_named = busy[0].candidate.named.has_value();
  if (is_named && traffic.is_profiled) warn_of_slowdown(busy, traffic, diagnostics);
  if (!is_named && !traffic.is_profiled) note_unasked_slowness(busy, automatic, diagnostics);
}

}  // namespace piggy::link::overlay
