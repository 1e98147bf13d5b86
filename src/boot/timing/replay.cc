#include "boot/timing/replay.h"

#include <algorithm>
#include <cstring>

namespace piggy::boot {
namespace {

// No kernel is likely to hold these bytes. One that did would only be caught up with later.
constexpr uint64_t kUnwritten = 0xd1b5'4a32'd192'ed03;
constexpr size_t kStride = 32;  // the shortest line

// Where the parts lie on the modelled board. The host's addresses would differ from run to run.
constexpr uint64_t kImageAddress = 1ULL << 32, kPayloadAddress = 2ULL << 32,
                   kWorkspaceAddress = 3ULL << 32, kOtherAddress = 4ULL << 32;

}  // namespace

Replay::Replay(const CacheGeometry& geometry, ByteView payload, Bytes& image)
    : caches_(geometry), payload_(payload), image_(image) {
  for (size_t at = 0; at + kStride <= image.size(); at += kStride) {
    std::memcpy(&image[at], &kUnwritten, sizeof kUnwritten);
  }
}

decode::CountingMeter Replay::meter() {
  decode::CountingMeter meter;
  meter.observer = [](void* replay, const void* at, size_t size, bool is_store) {
    static_cast<Replay*>(replay)->touch(static_cast<const uint8_t*>(at), size, is_store);
  };
  meter.observer_argument = this;
  return meter;
}

void Replay::finish_decoding() {
  while (written_ < image_.size()) walk_to(std::min(written_ + kStride, image_.size()));
}

void Replay::touch_image(size_t offset, size_t size, bool is_store) {
  caches_.access(kImageAddress + offset, size, is_store);
}

void Replay::read_elsewhere(size_t size) { caches_.access(kOtherAddress, size, false); }

void Replay::touch(const uint8_t* at, size_t size, bool is_store) {
  while (written_ + kStride <= image_.size() &&
         std::memcmp(image_.data() + written_, &kUnwritten, sizeof kUnwritten) != 0) {
    walk_to(written_ + kStride);
  }

  const auto address = reinterpret_cast<uintptr_t>(at);
  const auto offset_in = [&](ByteView part) {
    return address - reinterpret_cast<uintptr_t>(part.data());
  };
  if (const size_t offset = offset_in(image_); offset < image_.size()) {
    // A match that overlaps its own output reads the rest from lines that it has just written.
    if (!is_store && offset < written_) size = std::min(size, written_ - offset);
    touch_image(offset, size, is_store);
  } else if (offset_in(payload_) < payload_.size()) {
    caches_.access(kPayloadAddress + offset_in(payload_), size, is_store);
  } else {
    if (workspace_ == 0) workspace_ = address - address % decode::kWorkspaceAlignment;
    caches_.access(kWorkspaceAddress + address - workspace_, size, is_store);
  }
}

void Replay::walk_to(size_t written) {
  const size_t read = uint64_t{payload_.size()} * written / image_.size();
  caches_.access(kPayloadAddress + read_, read - read_, false);
  touch_image(written_, written - written_, true);
  read_ = read;
  written_ = written;
}

}  // namespace piggy::boot
