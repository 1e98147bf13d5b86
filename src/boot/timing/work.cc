#include "boot/timing/work.h"

#include <algorithm>

#include "base/limits.h"
#include "compress/device_run.h"
#include "compress/filter.h"

namespace piggy::boot {
namespace {

// Both directions of a filter change the same words, so `code` may be filtered or not.
uint64_t words_changed_by(abi::Filter filter, const Bytes& code) {
  if (filter == abi::Filter::none) return 0;
  Bytes changed = code;
  compress::apply_filter(changed, filter);
  uint64_t count = 0;
  for (size_t at = 0; at + 4 <= code.size(); at += 4) {
    count += std::memcmp(&code[at], &changed[at], 4) != 0 ? 1 : 0;
  }
  return count;
}

}  // namespace

Work count_work(ByteView zimage) {
  Work work = {zimage.read<abi::Descriptor>(PIGGY_DESCRIPTOR_OFFSET, "the zImage's table")};
  const abi::Descriptor& table = work.zimage;
  const ByteView payload = zimage.slice(table.payload.offset, table.payload.size, "the payload");
  const auto [image, meter, lead] = compress::run_device_decoder(
      payload, table.codec, std::min<uint64_t>(table.image_size, kMaxUnpackedSize));

  std::copy(std::begin(meter.counts), std::end(meter.counts), work.events.begin());
  if ((table.options & abi::kCheckPayload) != 0) {
    work.checked_bytes = uint64_t{table.payload.size} + table.initrd.size;
  }
  work.filtered_words = words_changed_by(table.filter, image);
  return work;
}

}  // namespace piggy::boot
