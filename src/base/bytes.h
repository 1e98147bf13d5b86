// Untrusted bytes. Every parser reads through ByteView, so a cut or lying file ends in an Error
// that gives the offset in the file, never in a read past the buffer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/endian.h"

namespace piggy {

using Bytes = std::vector<uint8_t>;

class ByteView {
 public:
  ByteView() = default;
  ByteView(const uint8_t* data, size_t size, uint64_t origin = 0)
      : data_(data), size_(size), origin_(origin) {}
  ByteView(const Bytes& bytes) : ByteView(bytes.data(), bytes.size()) {}
  explicit ByteView(std::string_view text)
      : ByteView(reinterpret_cast<const uint8_t*>(text.data()), text.size()) {}

  const uint8_t* data() const { return data_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const uint8_t* begin() const { return data_; }
  const uint8_t* end() const { return data_ + size_; }
  // Where this view starts in the buffer that it was sliced from.
  uint64_t origin() const { return origin_; }

  bool holds(uint64_t offset, uint64_t size) const {
    return offset <= size_ && size <= size_ - offset;
  }

  // `what` completes the error: "the section table needs 400 bytes at offset ...".
  ByteView slice(uint64_t offset, uint64_t size, std::string_view what = "the data") const {
    if (!holds(offset, size)) fail_cut(offset, size, what);
    return {data_ + offset, static_cast<size_t>(size), origin_ + offset};
  }
  ByteView from(uint64_t offset, std::string_view what = "the data") const {
    return slice(offset, offset <= size_ ? size_ - offset : 1, what);
  }

  template <class T>
  T read(uint64_t offset, std::string_view what = "a field") const {
    static_assert(std::is_trivially_copyable_v<T>);
    T value;
    std::memcpy(&value, slice(offset, sizeof value, what).data(), sizeof value);
    return value;
  }

  // A table of structs made of endian integers, in place.
  template <class T>
  std::span<const T> table(uint64_t offset, uint64_t count, std::string_view what) const {
    static_assert(alignof(T) == 1);
    const uint64_t size = count > UINT64_MAX / sizeof(T) ? UINT64_MAX : count * sizeof(T);
    return {reinterpret_cast<const T*>(slice(offset, size, what).data()),
            static_cast<size_t>(count)};
  }

  // The string at `offset`, which must end inside the view.
  std::string_view c_string(uint64_t offset, std::string_view what = "a string") const;

  std::string_view text() const { return {reinterpret_cast<const char*>(data_), size_}; }
  bool has_at(uint64_t offset, std::string_view magic) const {
    return holds(offset, magic.size()) && text().substr(offset, magic.size()) == magic;
  }
  std::optional<size_t> find(std::string_view needle, size_t start = 0) const;
  Bytes copy() const;

  friend bool operator==(ByteView a, ByteView b) { return a.text() == b.text(); }

 private:
  [[noreturn]] void fail_cut(uint64_t offset, uint64_t size, std::string_view what) const;

  const uint8_t* data_ = nullptr;
  size_t size_ = 0;
  uint64_t origin_ = 0;
};

template <class T>
ByteView bytes_of(const T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  return {reinterpret_cast<const uint8_t*>(&value), sizeof value};
}

void append(Bytes& out, ByteView more);

// Replaces bytes that are already there.
void overwrite(Bytes& out, size_t offset, ByteView with);

// Bytes, and where they go in a file or in memory.
struct Piece {
  uint64_t address;
  ByteView bytes;
};

// Where the last of them ends.
uint64_t end_of(std::span<const Piece> pieces);
// With zeros in the gaps. Where pieces overlap, the later one wins.
Bytes assemble(std::span<const Piece> pieces);

// `alignment` is a power of two.
constexpr uint64_t align_up(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) & ~(alignment - 1);
}

void pad_to_multiple(Bytes& out, size_t alignment, uint8_t fill = 0);

}  // namespace piggy
