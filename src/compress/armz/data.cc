#include "compress/armz/data.h"

#include "base/parallel.h"
#include "compress/armz/survey.h"

namespace piggy::compress::armz {
namespace {

constexpr size_t kPartSize = 384 << 10;
// Matches are sought within this much data, and take 30 times that in memory.
constexpr size_t kWindowSize = 16 << 20;
// A block's header, and what its first tokens lose without a context or a last distance.
constexpr Cost kChangeOfKind = 80 * kBit;

// Into about equal shares of at most about `size`.
std::vector<Spans> divide(const Spans& spans, size_t size) {
  const size_t total = size_of(spans);
  std::vector<Spans> shares((total + size - 1) / size);
  size_t done = 0;
  for (const Span& span : cut_to(kPartSize / 8, spans)) {
    Spans& share = shares[done * shares.size() / total];
    if (share.empty() || share.back().end != span.start) share.push_back(span);
    share.back().end = span.end;
    done += span.size();
  }
  return shares;
}

// Without what the format keeps from records: the input's start, and a last piece that is cut
// short.
Spans fit_for_records(const Spans& spans) {
  Spans result;
  for (const Span& span : spans) {
    const Span inner = {std::max(span.start, format::kRecordsStart),
                        span.end - span.end % kPieceSize};
    if (inner.start < inner.end) result.push_back(inner);
  }
  return result;
}

// Both groups have parsed all of the spans.
std::array<Spans, 3> sort_by_cost(const Spans& spans, const Group& bytes, const Group& records) {
  std::array<Spans, 3> sorted;
  for (const Span& span : spans) {
    sort_pieces(span, sorted, kChangeOfKind, [&](size_t offset, size_t kind) {
      const uint32_t size = std::min<size_t>(kPieceSize, span.end - offset);
      if (kind == 2) return 8 * size * kBit + cost_of_cycles(size);
      return (kind == 0 ? bytes : records).cost_at(offset).value_or(kOutOfTheQuestion);
    });
  }
  return sorted;
}

Part code_part(const Spans& spans, const View& as_bytes, const View& as_records, bool best) {
  Group bytes(as_bytes, spans), records(as_records, fit_for_records(spans));
  bytes.learn(1, 1);
  records.learn(2, 1);
  Spans stored;
  for (int round = 0; round < (best ? 3 : 1); ++round) {
    bytes = bytes.with_spans(spans);
    records = records.with_spans(fit_for_records(spans));
    bytes.parse(1);
    records.parse(1);
    const std::array<Spans, 3> sorted = sort_by_cost(spans, bytes, records);
    bytes = bytes.with_spans(sorted[0]);
    records = records.with_spans(sorted[1]);
    stored = sorted[2];
    bytes.learn(best ? 4 : 2, 1);
    records.learn(best ? 6 : 3, 1);
  }
  return {std::move(bytes).finish(1), std::move(records).finish(1), std::move(stored)};
}

}  // namespace

std::vector<Part> code_data(ByteView input, const Spans& spans, const Options& options) {
  std::vector<Part> parts;
  for (const Spans& window : divide(spans, kWindowSize)) {
    const auto as_bytes = view_bytes(input, window, options.threads);
    const auto as_records = view_records(input, fit_for_records(window), options.threads);
    const std::vector<Spans> shares = divide(window, kPartSize);
    const size_t first = parts.size();
    parts.resize(first + shares.size());
    parallel_for(shares.size(), options.threads, [&](size_t at) {
      parts[first + at] = code_part(shares[at], *as_bytes, *as_records, options.best);
      options.progress(size_of(shares[at]));
    });
  }
  return parts;
}

}  // namespace piggy::compress::armz
