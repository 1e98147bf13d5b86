// Collects the blocks of an input in any order, and writes them as a stream.
#pragma once

#include "compress/armz/group.h"

namespace piggy::compress::armz {

class StreamWriter {
 public:
  // Zeros, or bytes that are stored.
  void add(format::BlockKind kind, const Spans& spans);
  // The group must outlive the writer.
  void add(format::BlockKind kind, const CodedGroup& group);

  // The blocks cover `input`. The header lacks only the stream's size.
  Bytes write(format::Header header, ByteView input);

 private:
  struct Block {
    Span span;
    format::BlockKind kind;
    const Codebook* book = nullptr;
    const Items* items = nullptr;
  };

  std::vector<Block> blocks_;
};

}  // namespace piggy::compress::armz
