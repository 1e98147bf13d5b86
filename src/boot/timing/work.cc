#include "boot/timing/work.h"

#include <algorithm>

#include "base/limits.h"
#include "boot/timing/replay.h"
#include "compress/device_run.h"
#include "compress/filter.h"

namespace piggy::boot {
namespace {

void replay_decoder(ByteView payload, Bytes& image, Replay& replay, Work& work) {
  decode::CountingMeter meter = replay.meter();
  compress::decode_whole(work.zimage.codec,
                         {payload.data(), payload.size(), image.data(), image.size()},
                         work.zimage.image_size, meter);
  replay.finish_decoding();
  std::ranges::copy(meter.counts, work.events.begin());
}

// As in target/stub/unpacker.cc: on ARMv5, nothing shares the pass of a decoder that has tables.
bool decoder_works_alone(const abi::Descriptor& zimage) {
  return zimage.cpu == abi::Cpu::armv5 && zimage.decoder_workspace != 0;
}

// A filter follows the decoder by as far as a match may reach: up to 64 KiB, which only a second
// cache holds, or the whole Image.
bool filter_reads_from_ram(const Work& work) {
  using abi::Codec;
  const Codec codec = work.zimage.codec;
  if (codec == Codec::none) return false;
  const bool has_window = codec == Codec::gzip || codec == Codec::lzo || codec == Codec::lz4;
  return !has_window || work.model->caches.l2_kib == 0 || decoder_works_alone(work.zimage);
}

// armz codes other branches itself, but filters Thumb code without the descriptor saying so.
abi::Filter filter_of(const abi::Descriptor& zimage) {
  const bool is_implied = zimage.codec == abi::Codec::armz && zimage.code == abi::Filter::thumb;
  return is_implied ? zimage.code : zimage.filter;
}

// Both directions of a filter change the same words, so `image` may be filtered or not.
void replay_filter(const Bytes& image, Replay& replay, Work& work) {
  const abi::Filter filter = filter_of(work.zimage);
  if (filter == abi::Filter::none) return;
  Bytes other = image;
  compress::apply_filter(other, filter);
  const bool is_a_pass = filter_reads_from_ram(work);
  for (size_t at = 0; at + 4 <= image.size(); at += 4) {
    const bool changes = std::memcmp(&image[at], &other[at], 4) != 0;
    if (changes) ++work.filtered_words;
    if (is_a_pass) replay.touch_image(at, 4, false);
    if (is_a_pass && changes) replay.touch_image(at, 4, true);
  }
}

}  // namespace

Work count_work(ByteView zimage, const CycleModel& model) {
  Work work = {
      .zimage = zimage.read<abi::Descriptor>(PIGGY_DESCRIPTOR_OFFSET, "the zImage's table"),
      .model = &model};
  const abi::Descriptor& table = work.zimage;
  const ByteView payload = zimage.slice(table.payload.offset, table.payload.size, "the payload");
  Bytes image(std::min<uint64_t>(table.image_size, kMaxUnpackedSize));

  Replay replay(model.caches, payload, image);
  if ((table.options & abi::kCheckPayload) != 0) {
    work.checked_bytes = uint64_t{table.payload.size} + table.initrd.size;
    const uint64_t apart = decoder_works_alone(table) ? work.checked_bytes : table.initrd.size;
    replay.read_elsewhere(std::min<uint64_t>(apart, zimage.size()));
  }
  replay_decoder(payload, image, replay, work);
  replay_filter(image, replay, work);
  work.misses = replay.misses();
  return work;
}

}  // namespace piggy::boot
