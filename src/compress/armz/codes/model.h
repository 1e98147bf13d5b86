// A model is the tables of one mode. The encoder learns it in passes: it parses at the last pass's
// prices, counts the symbols of that parse, and shares tables among their contexts anew.
#pragma once

#include <array>
#include <span>

#include "compress/armz/codes/clusters.h"
#include "compress/armz/codes/cost.h"
#include "decode/armz/format.h"

namespace piggy::compress::armz {

namespace format = decode::armz;
using format::Family;
using format::kFamilies;
using format::kPieceSize;
using format::Mode;

// One symbol of a parse, and the raw bits that follow it.
struct Item {
  Family family;
  uint8_t raw_bits;
  uint16_t context;
  uint16_t symbol;
  uint32_t raw;
};
using Items = std::vector<Item>;

// The encoder numbers symbols densely. Where the format does not, these lists translate.
//
// A head's context is the head before it or, where the format uses its map, the op before it. The
// fields of a head have that head as their context.
struct Alphabets {
  Mode mode;
  std::vector<uint32_t> heads;    // they start with all the copies
  std::vector<uint32_t> callees;  // in rising order, as are the others
  std::vector<uint32_t> pages;

  uint32_t start_context() const { return heads.size(); }
  uint32_t op_context(uint32_t op) const { return heads.size() + 1 + op; }

  size_t contexts(Family family) const;
  size_t symbols(Family family) const;
  // What the format calls the symbol.
  uint32_t value_of(Family family, uint32_t symbol) const;
};

using Model = std::array<Clusters, kFamilies>;

// Each degree of `thrift` allows a quarter fewer tables.
Model fit_model(const Alphabets& alphabets, std::span<const Items> parse, unsigned thrift,
                unsigned threads);

// What each symbol of a family costs: its code, and its share of its table's description and of
// the decoder's cache misses.
class Prices {
 public:
  Prices() = default;
  // The same in every context.
  Prices(size_t contexts, std::vector<uint16_t> prices);
  Prices(const Alphabets& alphabets, Family family, const Model& model);

  const uint16_t* in(uint32_t context) const { return &prices_[table_of_[context] * symbols_]; }

 private:
  size_t symbols_ = 0;
  std::vector<uint8_t> table_of_;
  std::vector<uint16_t> prices_;
};

using PriceList = std::array<Prices, kFamilies>;

PriceList prices_of(const Alphabets& alphabets, const Model& model);

}  // namespace piggy::compress::armz
