// A deflate stream (RFC 1951) is a list of blocks, packed lowest bit first. A block is stored as it
// is, or coded with a fixed pair of Huffman codes, or with a pair that its header describes.
#pragma once

#include "decode/decode.h"
#include "decode/gzip/deflate_symbols.h"
#include "decode/gzip/deflate_tables.h"
#include "decode/memory.h"
#include "decode/pace.h"

namespace piggy::decode::deflate {

// Reads zeros past the end of the input, so that callers need ask only now and then whether it ran
// out.
class BitReader {
 public:
  BitReader(const uint8_t* data, size_t size) : data_(data), size_(size) {}

  // At least the next 25 bits of a 32-bit word, or 57 of a 64-bit one.
  template <class Word = uint32_t>
  Word peek() const {
    if (byte_ + sizeof(Word) <= size_) [[likely]]
      return load<Word>(data_ + byte_) >> bit_;
    Word word = 0;
    for (size_t at = size_; at > byte_; --at) word = word << 8 | data_[at - 1];
    return word >> bit_;
  }
  void skip(size_t bits) {
    byte_ += (bit_ + bits) / 8;
    bit_ = (bit_ + bits) % 8;
  }
  uint32_t take(unsigned bits) {
    const uint32_t value = low_bits(peek(), bits);
    skip(bits);
    return value;
  }
  void skip_to_byte() { skip(-bit_ % 8); }

  bool ran_out() const { return byte_ + (bit_ != 0) > size_; }
  size_t bytes_left() const { return byte_ < size_ ? size_ - byte_ : 0; }
  const uint8_t* next() const { return data_ + byte_; }
  size_t byte() const { return byte_; }
  unsigned bit() const { return bit_; }

 private:
  const uint8_t* data_;
  size_t size_;
  size_t byte_ = 0;
  unsigned bit_ = 0;
};

struct Workspace {
  Tables tables;
  uint32_t header_table[1 << HeaderCode::kRootBits];
  SortedSymbols sorted;
  uint8_t code_lengths[LengthCode::kSymbols + DistanceCode::kSymbols];
};

template <class Meter, Stop (*kSprint)(Sprint&, Meter&) = sprint_portably<Meter>>
class Inflater {
 public:
  // The stream starts `offset` bytes into the job's input.
  Inflater(const Job& job, size_t offset, Meter& meter)
      : job_(job),
        work_(*static_cast<Workspace*>(job.workspace)),
        meter_(meter),
        pace_(job),
        input_(job.in + offset, job.in_size - offset),
        last_block_(input_) {}

  Status run() {
    for (bool last = false; !last;) {
      meter_.count(Event::block);
      last_block_ = input_;
      last = input_.take(1) != 0;
      const Status status = read_block();
      // Whatever else went wrong, the zeros past the end may have caused it.
      if (input_.ran_out()) return Status::truncated;
      if (status != Status::ok) return status;
    }
    return Status::ok;
  }

  size_t out_size() const { return out_size_; }
  const BitReader& position() const { return input_; }
  const BitReader& start_of_last_block() const { return last_block_; }

 private:
  Status read_block() {
    step();
    const unsigned type = input_.take(2);
    if (type == 0) return copy_stored_block();
    const bool has_codes = type == 1 ? use_fixed_codes() : type == 2 && read_codes();
    return has_codes ? read_symbols() : Status::corrupt;
  }

  Status copy_stored_block() {
    input_.skip_to_byte();
    const size_t size = input_.take(16);
    if ((size ^ input_.take(16)) != 0xffff) return Status::corrupt;
    if (size > input_.bytes_left()) return Status::truncated;
    if (size > room()) return Status::output_full;
    meter_.count(Event::literal_run);
    meter_.count(Event::copy_byte, size);
    if (size != 0) __builtin_memcpy(job_.out + out_size_, input_.next(), size);
    input_.skip(size * 8);
    out_size_ += size;
    return Status::ok;
  }

  bool use_fixed_codes() {
    uint8_t* const lengths = work_.code_lengths;
    __builtin_memset(lengths, 8, LengthCode::kSymbols);
    __builtin_memset(lengths + 144, 9, 256 - 144);
    __builtin_memset(lengths + 256, 7, 280 - 256);
    __builtin_memset(lengths + LengthCode::kSymbols, 5, DistanceCode::kSymbols);
    return build_tables(LengthCode::kSymbols, DistanceCode::kSymbols);
  }

  bool read_codes() {
    const unsigned length_codes = 257 + input_.take(5);
    const unsigned distance_codes = 1 + input_.take(5);
    return read_header_code() && read_code_lengths(length_codes + distance_codes) &&
           build_tables(length_codes, distance_codes);
  }

  bool read_header_code() {
    static constexpr uint8_t kOrder[HeaderCode::kSymbols] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                             11, 4,  12, 3, 13, 2, 14, 1, 15};
    const unsigned given = 4 + input_.take(4);
    for (unsigned i = 0; i < HeaderCode::kSymbols; ++i) {
      work_.code_lengths[kOrder[i]] = i < given ? input_.take(3) : 0;
    }
    return build<HeaderCode>(work_.header_table, work_.code_lengths, HeaderCode::kSymbols);
  }

  // Symbols up to 15 are lengths; 16 repeats the last one, and 17 and 18 are runs of zeros.
  [[gnu::noinline]] bool read_code_lengths(unsigned count) {
    BitReader input = input_;  // a copy can live in registers
    const uint32_t* const table = work_.header_table;
    uint8_t* const first = work_.code_lengths;
    uint8_t* const end = first + count;
    uint8_t* next = first;
    while (next != end) {
      const uint32_t entry = table[low_bits(input.peek(), HeaderCode::kRootBits)];
      input.skip(entry & 0xff);
      const unsigned symbol = entry >> 8;
      if (symbol <= kLongestCode) {
        *next++ = symbol;
        continue;
      }
      if (symbol == HeaderCode::kSymbols || (symbol == 16 && next == first)) break;
      const uint8_t length = symbol == 16 ? next[-1] : 0;
      unsigned run = (symbol == 18 ? 11 : 3) + input.take(symbol == 18 ? 7 : symbol - 14);
      if (run > static_cast<size_t>(end - next)) break;
      for (; run != 0; --run) *next++ = length;
    }
    input_ = input;
    return next == end;
  }

  bool build_tables(unsigned length_codes, unsigned distance_codes) {
    const uint8_t* const lengths = work_.code_lengths;
    return lengths[256] != 0 && build<LengthCode>(work_.tables.lengths, lengths, length_codes) &&
           build<DistanceCode>(work_.tables.distances, lengths + length_codes, distance_codes);
  }

  template <class Code>
  [[gnu::noinline]] bool build(uint32_t* table, const uint8_t* lengths, unsigned count) {
    if (!work_.sorted.sort(lengths, count)) return false;
    fill_table<Code>(table, work_.sorted);
    return true;
  }

  Status read_symbols() {
    for (;;) {
      if (const size_t length = safe_sprint_length(step()); length != 0) {
        const Stop stop = sprint(length);
        if (stop != Stop::goal) return stop == Stop::end_of_block ? Status::ok : Status::corrupt;
        continue;
      }
      const Symbol symbol = read_symbol(input_.peek<uint64_t>(), work_.tables.lengths,
                                        work_.tables.distances, meter_);
      meter_.count(Event::refill);
      input_.skip(symbol.bits);
      if (input_.ran_out()) return Status::truncated;
      if (symbol.kind == Symbol::end_of_block) return Status::ok;
      if (const Status status = write_with_care(symbol); status != Status::ok) return status;
    }
  }

  size_t safe_sprint_length(size_t stride) const {
    if (out_size_ < kWindowSize || room() <= kOutputMargin || input_.bytes_left() <= kInputMargin) {
      return 0;
    }
    const size_t for_input = (input_.bytes_left() - kInputMargin) / kMostInputPerByte;
    const size_t for_output = room() - kOutputMargin;
    const size_t length = for_input < for_output ? for_input : for_output;
    return length < stride ? length : stride;
  }

  Stop sprint(size_t length) {
    uint8_t* const out = job_.out + out_size_;
    Sprint state = {input_.next(), input_.bit(),         out,
                    out + length,  work_.tables.lengths, work_.tables.distances};
    const Stop stop = kSprint(state, meter_);
    input_.skip((state.in - input_.next()) * 8 + state.bit - input_.bit());
    out_size_ = state.out - job_.out;
    return stop;
  }

  Status write_with_care(const Symbol& symbol) {
    if (symbol.kind == Symbol::invalid || symbol.distance > out_size_) return Status::corrupt;
    const size_t size = symbol.kind == Symbol::literal ? 1 : symbol.value;
    if (size > room()) return Status::output_full;
    uint8_t* const out = job_.out + out_size_;
    if (symbol.kind == Symbol::literal) {
      meter_.count(Event::literal);
      *out = symbol.value;
    } else {
      meter_.count(Event::match);
      meter_.count(Event::copy_byte, size);
      meter_.touch(out - symbol.distance, size, false);
      copy_in_units<uint8_t>(out, out + size, symbol.distance);
    }
    out_size_ += size;
    return Status::ok;
  }

  size_t step() { return pace_.step(input_.next(), job_.out + out_size_); }
  size_t room() const { return job_.out_capacity - out_size_; }

  const Job& job_;
  Workspace& work_;
  Meter& meter_;
  Pace pace_;
  BitReader input_;
  BitReader last_block_;
  size_t out_size_ = 0;
};

}  // namespace piggy::decode::deflate
