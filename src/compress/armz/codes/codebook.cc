#include "compress/armz/codes/codebook.h"

#include <map>

#include "compress/armz/codes/numbers.h"
#include "decode/armz/instructions.h"

namespace piggy::compress::armz {

// A description is mostly lists of rising numbers, with a code's length beside each. Their gaps and
// lengths have a prefix code of their own, so the lists are walked twice: to count, and to write.
class Codebook::Describer {
 public:
  explicit Describer(const Codebook& book) : book_(book), alphabets_(book.alphabets_) {
    std::vector<bool> is_used(alphabets_.heads.size());
    for (const Histogram& table : book.model_[format::kHead].tables) {
      for (const Count count : table) is_used[count.symbol] = true;
    }
    rank_of_head_.resize(is_used.size());
    for (uint32_t head = 0; head < is_used.size(); ++head) {
      rank_of_head_[head] = heads_.size();
      if (is_used[head]) heads_.push_back(head);
    }
  }

  void write(BitWriter& writer) {
    BitWriter unused;
    write_lists(unused);
    Histogram histogram;
    for (uint32_t symbol = 0; symbol < times_.size(); ++symbol) {
      if (times_[symbol] != 0) histogram.push_back({symbol, times_[symbol]});
    }
    const PrefixCode code = make_prefix_code(histogram);
    writer.put_gamma(histogram.size() - 1);
    for (uint32_t at = 0, next = 0; at < histogram.size(); next = histogram[at++].symbol + 1) {
      writer.put_gamma(histogram[at].symbol - next);
      writer.put_below(code.words[at].length, format::kMaxCodeBits + 1);
      words_[histogram[at].symbol] = code.words[at];
    }
    write_lists(writer);
    write_maps(writer);
  }

 private:
  size_t tables(Family family) const { return book_.model_[family].tables.size(); }

  void write_entry(uint32_t gap, unsigned length, BitWriter& writer) {
    const unsigned bits = std::bit_width(gap + 1) - 1;
    const uint32_t symbol = bits * (format::kMaxCodeBits + 1) + length;
    ++times_[symbol];
    writer.put(words_[symbol].bits, words_[symbol].length);
    writer.put(low_bits_of(gap + 1, bits), bits);
  }

  void write_lists(BitWriter& writer) {
    for (size_t family = 0; family < kFamilies; ++family) {
      const size_t most = shape_of(alphabets_.mode).max_tables[family];
      if (most != 0) writer.put_below(tables(static_cast<Family>(family)) - 1, most);
    }
    for (size_t index = 0; index < kFamilies; ++index) {
      const auto family = static_cast<Family>(index);
      if (family == format::kHead) write_heads(writer);
      for (size_t table = 0; table < tables(family); ++table) write_table(family, table, writer);
    }
  }

  void write_table(Family family, size_t table, BitWriter& writer) {
    const Histogram& histogram = book_.model_[family].tables[table];
    writer.put_gamma(histogram.size() - 1);
    uint32_t next = 0;
    for (size_t at = 0; at < histogram.size(); ++at) {
      const uint32_t symbol = histogram[at].symbol;
      const uint32_t value =
          family == format::kHead ? rank_of_head_[symbol] : alphabets_.value_of(family, symbol);
      write_entry(value - next, book_.codes_[family][table].words[at].length, writer);
      next = value + 1;
    }
  }

  void write_heads(BitWriter& writer) {
    const Mode mode = alphabets_.mode;
    const format::Shape& shape = shape_of(mode);
    writer.put_gamma(heads_.size() - 1);
    uint32_t next = 0;
    for (const uint32_t head : heads_) {
      const uint32_t value = alphabets_.heads[head];
      write_entry(value - next, 0, writer);
      next = value + 1;
      const auto name_table = [&](Family family) {
        writer.put_below(book_.model_[family].table_of[head], tables(family));
      };
      if (value < format::kFirstEscape) {
        if (value / format::kLengthClasses == format::kNewDistance) name_table(format::kDistance);
        if (shape.op_bits == 0) name_table(format::kHead);
      } else if (value < format::kFirstKey) {
        name_table(format::kMiddle);
        if (shape.low_bits != 0) name_table(format::kLow);
      } else if (!has_target(mode, value - format::kFirstKey)) {
        if (shape.low_bits != 0) name_table(format::kLow);
        name_table(format::kHead);
      }
    }
  }

  void write_maps(BitWriter& writer) const {
    const format::Shape& shape = shape_of(alphabets_.mode);
    if (shape.op_bits != 0) {
      write_map(format::kHead, alphabets_.op_context(0), 1 << shape.op_bits, writer);
    }
    if (shape.max_tables[format::kTarget] != 0) {
      write_map(format::kTarget, 0, format::kTargetContexts, writer);
    }
  }

  // As runs of one table. A context that does not occur joins the run before it.
  void write_map(Family family, size_t first, size_t count, BitWriter& writer) const {
    const Clusters& clusters = book_.model_[family];
    for (size_t at = first, end = first; at < first + count; at = end) {
      const uint8_t table = clusters.table_of[at];
      while (end < first + count && (clusters.table_of[end] == table || !clusters.occurs[end])) {
        ++end;
      }
      writer.put_below(table, tables(family));
      writer.put_gamma(end - at - 1);
    }
  }

  const Codebook& book_;
  const Alphabets& alphabets_;
  std::vector<uint32_t> heads_, rank_of_head_;  // of those that are used
  std::array<uint32_t, format::kEntrySymbols> times_ = {};
  std::array<Codeword, format::kEntrySymbols> words_ = {};
};

Codebook::Codebook(Alphabets alphabets, Model model)
    : alphabets_(std::move(alphabets)), model_(std::move(model)) {
  for (size_t family = 0; family < kFamilies; ++family) {
    const size_t symbols = alphabets_.symbols(static_cast<Family>(family));
    words_[family].resize(model_[family].tables.size() * symbols);
    for (const Histogram& table : model_[family].tables) {
      Codeword* const words = &words_[family][codes_[family].size() * symbols];
      const PrefixCode& code = codes_[family].emplace_back(make_prefix_code(table));
      for (size_t at = 0; at < table.size(); ++at) words[table[at].symbol] = code.words[at];
    }
  }
}

size_t Codebook::entries() const {
  size_t entries = 0;
  for (const std::vector<PrefixCode>& codes : codes_) {
    for (const PrefixCode& code : codes) entries += code.entries;
  }
  return entries;
}

void Codebook::write_description(BitWriter& writer) const { Describer(*this).write(writer); }

void Codebook::write_items(const Items& items, BitWriter& writer) const {
  std::array<size_t, kFamilies> symbols;
  for (size_t family = 0; family < kFamilies; ++family) {
    symbols[family] = alphabets_.symbols(static_cast<Family>(family));
  }
  for (const Item& item : items) {
    const size_t table = model_[item.family].table_of[item.context];
    const Codeword word = words_[item.family][table * symbols[item.family] + item.symbol];
    writer.put(word.bits, word.length);
    writer.put(item.raw, item.raw_bits);
  }
}

}  // namespace piggy::compress::armz
