#include "stub/efi/arm32/files.h"

#include "stub/efi/initrd_device.h"

namespace piggy::stub::efi {
namespace {

constexpr size_t kLongestPath = 255;
// Some firmware fails on a longer read.
constexpr Address kLongestRead = kMiB;
// Where one cpio archive may follow another.
constexpr Address kFileAlignment = 4;

struct Path {
  explicit Path(Text name) {
    size_t length = 0;
    for (; !name.empty() && length < kLongestPath; ++name.start) {
      const char16_t letter = *name.start == '/' ? u'\\' : *name.start;
      if (letter != '"' && (letter != '\\' || length != 0)) text[length++] = letter;
    }
    text[length] = 0;
  }

  char16_t text[kLongestPath + 1];
};

bool measure(File& file, Address& size) {
  uint64_t end = 0;
  const bool is_known = file.set_position(&file, UINT64_MAX) == kSuccess &&
                        file.get_position(&file, &end) == kSuccess &&
                        file.set_position(&file, 0) == kSuccess;
  size = static_cast<Address>(end);
  return is_known && size == end;
}

bool read_all(File& file, Range to) {
  while (!to.empty()) {
    size_t size = lower(to.size(), kLongestRead);
    if (file.read(&file, &size, pointer_to(to.start)) != kSuccess || size == 0) return false;
    to.start += size;
  }
  return true;
}

// Adds the file's size to `total`, and reads it if `room` is not empty.
bool append_file(File* root, const Path& path, const Range& room, Address& total) {
  constexpr uint64_t kToRead = 1;
  File* file = nullptr;
  if (root == nullptr || root->open(root, &file, path.text, kToRead, 0) != kSuccess) return false;
  Address size = 0;
  bool is_read = measure(*file, size);
  const Address start = round_up(total, kFileAlignment);
  if (is_read && !room.empty()) {
    __builtin_memset(pointer_to(room.start + total), 0, start - total);
    is_read =
        sum(start, size) <= room.size() && read_all(*file, Range::sized(room.start + start, size));
  }
  total = sum(start, size);
  file->close(file);
  return is_read;
}

bool append_files(const Firmware& firmware, Handle volume, Text line, const char* option,
                  const Range& room, Address& total) {
  total = 0;
  File* root = nullptr;
  bool are_read = true;
  for (Text name; are_read && take_option(line, option, name);) {
    auto* const files = firmware.protocol<FileSystem>(volume);
    if (root == nullptr && files != nullptr && files->open_root(files, &root) != kSuccess) {
      root = nullptr;
    }
    const Path path(name);
    are_read = append_file(root, path, room, total);
    if (!are_read) firmware << "piggy: cannot read " << option << path.text << "\n";
  }
  if (root != nullptr) root->close(root);
  return are_read;
}

}  // namespace

Failure read_named_files(Firmware& firmware, Handle volume, Text line, const char* option,
                         Address limit, Range& content) {
  Address size = 0;
  if (!append_files(firmware, volume, line, option, {}, size)) return Failure::unreadable_file;
  if (size == 0) return Failure::none;
  const Range room = firmware.allocate(size, MemoryType::loader_data, Placement::at_most, limit);
  if (room.empty()) return Failure::no_room;
  if (!append_files(firmware, volume, line, option, room, size)) return Failure::unreadable_file;
  content = Range::sized(room.start, size);
  return Failure::none;
}

Failure read_offered_initrd(Firmware& firmware, Address limit, Range& content) {
  auto* const offer = firmware.protocol<LoadFile2>(find_initrd_device(firmware));
  size_t size = 0;
  if (offer == nullptr ||
      offer->load(offer, &kInitrdPath.end, false, &size, nullptr) != kBufferTooSmall) {
    return Failure::none;
  }
  const Range room = firmware.allocate(size, MemoryType::loader_data, Placement::at_most, limit);
  if (room.empty()) return Failure::no_room;
  if (offer->load(offer, &kInitrdPath.end, false, &size, pointer_to(room.start)) != kSuccess) {
    return Failure::unreadable_file;
  }
  content = Range::sized(room.start, size);
  return Failure::none;
}

}  // namespace piggy::stub::efi
