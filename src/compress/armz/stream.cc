#include "compress/armz/stream.h"

namespace piggy::compress::armz {

using format::BlockKind;

void StreamWriter::add(BlockKind kind, const Spans& spans) {
  for (const Span& span : cut_to(format::kMaxBlockSize, spans)) blocks_.push_back({span, kind});
}

void StreamWriter::add(BlockKind kind, const CodedGroup& group) {
  if (!group.book) return;
  for (size_t at = 0; at < group.blocks.size(); ++at) {
    blocks_.push_back({group.blocks[at], kind, &*group.book, &group.items[at]});
  }
}

Bytes StreamWriter::write(format::Header header, ByteView input) {
  std::ranges::sort(blocks_, {}, [](const Block& block) { return block.span.start; });
  BitWriter writer;
  writer.put_bytes(bytes_of(header));
  std::array<const Codebook*, format::kBlockKinds> described = {};
  for (const auto& [span, kind, book, items] : blocks_) {
    writer.put_below(static_cast<uint32_t>(kind), format::kBlockKinds);
    const bool is_ragged = span.size() % kPieceSize != 0;
    writer.put(is_ragged, 1);
    if (is_ragged) {
      writer.put_below(span.size() - 1, format::kMaxBlockSize);
    } else {
      writer.put_gamma(span.size() / kPieceSize - 1);
    }
    if (kind == BlockKind::stored) writer.put_bytes(input.slice(span.start, span.size()));
    if (book == nullptr) continue;
    const bool is_new = std::exchange(described[static_cast<size_t>(kind)], book) != book;
    writer.put(is_new, 1);
    if (is_new) book->write_description(writer);
    book->write_items(*items, writer);
  }
  writer.put_bytes(Bytes(format::kPadding));
  Bytes stream = writer.take();
  header.stream_size = stream.size();
  overwrite(stream, 0, bytes_of(header));
  return stream;
}

}  // namespace piggy::compress::armz
