#include "compress/formats/liblzma.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <new>

#include "base/error.h"
#include "compress/formats/formats.h"

namespace piggy::compress {
namespace {

constexpr size_t kStep = 256 << 10;

// The match finder jumps about in a hundred MiB of tree, and misses the TLB less on huge pages.
void* allocate(void*, size_t count, size_t each) {
  constexpr size_t kHugePage = 2 << 20;
  if (count * each < kHugePage) return std::malloc(count * each);
  const size_t size = align_up(count * each, kHugePage);
  void* memory = std::aligned_alloc(kHugePage, size);
  if (memory != nullptr) madvise(memory, size, MADV_HUGEPAGE);
  return memory;
}

constexpr lzma_allocator kHugePages{.alloc = allocate};

struct Coder : lzma_stream {
  Coder() : lzma_stream{} {}
  Coder(const Coder&) = delete;
  Coder& operator=(const Coder&) = delete;
  ~Coder() { lzma_end(this); }

  // Runs once, and appends up to `room` bytes.
  lzma_ret code_onto(Bytes& out, size_t room, lzma_action action) {
    out.resize(out.size() + room);
    next_out = out.data() + out.size() - room;
    avail_out = room;
    const lzma_ret result = lzma_code(this, action);
    out.resize(out.size() - avail_out);
    return result;
  }
};

}  // namespace

std::vector<Contexts> contexts_to_try(const Options& options) {
  // Each byte of an instruction has statistics of its own, so the position says more about a
  // literal than the byte before it does.
  constexpr Contexts kWords{2, 2, 2};
  constexpr Contexts kHalfwords{3, 1, 1};
  const Filter content = options.content == Filter::none ? options.filter : options.content;
  if (content == Filter::none) {
    if (options.best) return {kUsualContexts, kWords};
    return {kUsualContexts};
  }
  const Contexts first = content == Filter::thumb ? kHalfwords : kWords;
  const Contexts second = content == Filter::thumb ? kWords : Contexts{1, 2, 2};
  if (options.best) return {first, second};
  return {first};
}

lzma_options_lzma encoder_settings(Contexts contexts, size_t reach, uint32_t largest_dictionary,
                                   bool best) {
  lzma_options_lzma settings{};
  settings.dict_size =
      std::clamp<size_t>(std::bit_ceil(reach), LZMA_DICT_SIZE_MIN, largest_dictionary);
  settings.lc = contexts.lc;
  settings.lp = contexts.lp;
  settings.pb = contexts.pb;
  settings.mode = LZMA_MODE_NORMAL;
  settings.mf = LZMA_MF_BT4;
  // xz -9 has 64 and 48; the shorter search costs a kernel about 0.1% of its size.
  settings.nice_len = best ? 273 : 48;
  settings.depth = best ? 512 : 24;
  return settings;
}

unsigned affordable_threads(const lzma_options_lzma& settings, unsigned wanted) {
  constexpr uint64_t kBudget = 800 << 20;  // the rest is for the input and the output
  lzma_options_lzma copy = settings;
  const lzma_filter chain[] = {{LZMA_FILTER_LZMA2, &copy}, {LZMA_VLI_UNKNOWN, nullptr}};
  const uint64_t affordable = kBudget / lzma_raw_encoder_memusage(chain);
  return std::max<uint64_t>(1, std::min<uint64_t>(affordable, wanted ? wanted : lzma_cputhreads()));
}

void require(lzma_ret result) {
  if (result == LZMA_MEM_ERROR) throw std::bad_alloc();
  if (result != LZMA_OK) {
    throw Error(fmt::format("liblzma {} failed with code {}", lzma_version_string(), int{result}),
                "piggy needs liblzma 5.4 or later, with its encoders");
  }
}

Bytes encode_raw(ByteView input, lzma_vli filter, lzma_options_lzma settings,
                 const std::function<void(size_t)>& progress) {
  const lzma_filter chain[] = {{filter, &settings}, {LZMA_VLI_UNKNOWN, nullptr}};
  Coder coder;
  coder.allocator = &kHugePages;
  require(lzma_raw_encoder(&coder, chain));
  coder.next_in = input.data();
  Bytes out;
  for (;;) {
    const size_t done = coder.total_in;
    coder.avail_in = std::min(kStep, input.size() - done);
    const bool last = done + coder.avail_in == input.size();
    const lzma_ret result = coder.code_onto(out, kStep, last ? LZMA_FINISH : LZMA_RUN);
    progress(coder.total_in - done);
    if (result == LZMA_STREAM_END) return out;
    require(result);
  }
}

size_t decode_stream(ByteView input, Codec codec, size_t limit, Bytes& out) {
  // A header may ask for a dictionary of up to 4 GiB, but only the part that is filled costs
  // memory.
  Coder coder;
  require(codec == Codec::xz ? lzma_stream_decoder(&coder, UINT64_MAX, 0)
                             : lzma_alone_decoder(&coder, UINT64_MAX));
  coder.next_in = input.data();
  coder.avail_in = input.size();
  for (;;) {
    const size_t room = std::min(kStep, limit - out.size()) + 1;
    const lzma_ret result = coder.code_onto(out, room, LZMA_FINISH);
    if (out.size() > limit) fail_over_limit(codec, limit);
    switch (result) {
      case LZMA_OK: break;
      case LZMA_STREAM_END: return coder.total_in;
      case LZMA_BUF_ERROR: fail_cut(codec, input);
      case LZMA_FORMAT_ERROR: fail_corrupt(codec, input, 0, "its header is not of this format");
      case LZMA_OPTIONS_ERROR:
        fail_corrupt(codec, input, 0, "a header names a filter or an option that is not known");
      case LZMA_DATA_ERROR:
        fail_corrupt(codec, input, 0,
                     fmt::format("decoding or a checksum failed by offset {:#x}",
                                 input.origin() + coder.total_in));
      default: require(result);
    }
  }
}

}  // namespace piggy::compress
