#include "compress/armz/group.h"

#include "base/parallel.h"

namespace piggy::compress::armz {

Group::Group(const View& view, const Spans& spans, PriceList prices)
    : view_(&view),
      blocks_(cut_to(format::kMaxBlockSize, spans)),
      prices_(std::move(prices)),
      items_(blocks_.size()),
      costs_(blocks_.size()) {}

void Group::parse(unsigned threads) {
  parallel_for(blocks_.size(), threads, [&](size_t block) {
    Parse parse = view_->parse(blocks_[block], prices_);
    items_[block] = std::move(parse.items);
    costs_[block] = std::move(parse.costs);
  });
}

void Group::learn(int passes, unsigned threads) {
  for (int pass = 0; pass < passes && !blocks_.empty(); ++pass) {
    parse(threads);
    model_ = fit_model(view_->alphabets(), items_, 0, threads);
    prices_ = prices_of(view_->alphabets(), model_);
  }
}

std::optional<Cost> Group::cost_at(size_t offset) const {
  const auto block = std::ranges::upper_bound(blocks_, offset, {}, &Span::end);
  if (block == blocks_.end() || offset < block->start) return std::nullopt;
  return costs_[block - blocks_.begin()][(offset - block->start) / kPieceSize];
}

CodedGroup Group::finish(unsigned threads) && {
  if (blocks_.empty()) return {};
  const Alphabets& alphabets = view_->alphabets();
  Codebook book(alphabets, std::move(model_));
  // With one table of each family, any model fits.
  for (unsigned thrift = 1; book.entries() > shape_of(alphabets.mode).max_entries; ++thrift) {
    book = Codebook(alphabets, fit_model(alphabets, items_, thrift, threads));
  }
  return {std::move(blocks_), std::move(items_), std::move(book)};
}

}  // namespace piggy::compress::armz
