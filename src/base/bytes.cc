#include "base/bytes.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"

namespace piggy {

std::string_view ByteView::c_string(uint64_t offset, std::string_view what) const {
  const std::string_view rest = from(offset, what).text();
  const size_t length = rest.find('\0');
  if (length == std::string_view::npos) fail_cut(offset, rest.size() + 1, what);
  return rest.substr(0, length);
}

std::optional<size_t> ByteView::find(std::string_view needle, size_t start) const {
  if (start >= size_) return std::nullopt;
  const void* found = memmem(data_ + start, size_ - start, needle.data(), needle.size());
  if (found == nullptr) return std::nullopt;
  return static_cast<const uint8_t*>(found) - data_;
}

void ByteView::fail_cut(uint64_t offset, uint64_t size, std::string_view what) const {
  throw Error(fmt::format("{} needs {} byte{} at offset {:#x}, but the data ends at {:#x}", what,
                          size, size == 1 ? "" : "s", origin_ + offset, origin_ + size_),
              "the file is cut short or damaged; copy or build it again");
}

Bytes ByteView::copy() const { return {begin(), end()}; }

void pad_to_multiple(Bytes& out, size_t alignment, uint8_t fill) {
  out.resize(align_up(out.size(), alignment), fill);
}

void append(Bytes& out, ByteView more) { out.insert(out.end(), more.begin(), more.end()); }

void overwrite(Bytes& out, size_t offset, ByteView with) {
  ByteView(out).slice(offset, with.size(), "a patch");
  std::copy(with.begin(), with.end(), out.data() + offset);
}

uint64_t end_of(std::span<const Piece> pieces) {
  uint64_t end = 0;
  for (const Piece& piece : pieces) end = std::max(end, piece.address + piece.bytes.size());
  return end;
}

Bytes assemble(std::span<const Piece> pieces) {
  Bytes whole(end_of(pieces));
  for (const Piece& piece : pieces) overwrite(whole, piece.address, piece.bytes);
  return whole;
}

}  // namespace piggy
