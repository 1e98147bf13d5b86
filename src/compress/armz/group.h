// Blocks of one mode that share a model, with their latest parse.
#pragma once

#include <optional>

#include "compress/armz/codes/codebook.h"
#include "compress/armz/view.h"

namespace piggy::compress::armz {

// What the stream is written from.
struct CodedGroup {
  Spans blocks;
  std::vector<Items> items;      // for each block
  std::optional<Codebook> book;  // if there is a block
};

class Group {
 public:
  // The view must outlive the group.
  Group(const View& view, const Spans& spans, PriceList prices);
  Group(const View& view, const Spans& spans) : Group(view, spans, view.first_prices()) {}

  // Other spans, at the prices that this group has learnt.
  Group with_spans(const Spans& spans) const { return {*view_, spans, prices_}; }

  void parse(unsigned threads);
  // Each pass parses, and fits the model and the prices to the parse.
  void learn(int passes, unsigned threads);

  // Of the piece at that byte, in the latest parse; nothing if it is in no block.
  std::optional<Cost> cost_at(size_t offset) const;

  // After learning.
  CodedGroup finish(unsigned threads) &&;

 private:
  const View* view_;
  Spans blocks_;
  PriceList prices_;
  std::vector<Items> items_;
  std::vector<std::vector<Cost>> costs_;
  Model model_;
};

}  // namespace piggy::compress::armz
