#include "job/nest/place.h"

#include <fmt/core.h>

#include "base/text.h"
#include "image/nest/scan.h"

namespace piggy::job {
namespace {

constexpr size_t kFlashBlock = 4 * kKiB;

// Any padding up to the edge of a block, and then whole blocks of one byte. What comes next may
// start with zeros of its own, and a partition of zeros may follow erased flash.
ByteView padding_at(ByteView rest) {
  size_t end = std::min(align_up(rest.origin(), kFlashBlock) - rest.origin(), rest.size());
  if (!image::is_padding(rest.slice(0, end))) return {};
  const Bytes block(kFlashBlock, rest.has_at(end, "\xff") ? 0xff : 0);
  while (end < rest.size()) {
    const ByteView next = rest.slice(end, std::min(kFlashBlock, rest.size() - end));
    if (next != ByteView(block).slice(0, next.size())) break;
    end += next.size();
  }
  return rest.slice(0, end);
}

// The container's size and checksums would no longer be right.
void refuse_inner_part(ByteView file, uint64_t offset, unsigned threads) {
  if (offset == 0) return;
  for (const image::Find& find : image::scan(file, threads).finds) {
    const ByteView outer = find.part.with_followers();
    if (find.fault || find.part.is_open_ended || offset <= outer.origin() ||
        offset >= outer.origin() + outer.size()) {
      continue;
    }
    throw Error(fmt::format("offset {:#x} lies inside what starts at {:#x}, and a change there "
                            "could break that",
                            offset, outer.origin()),
                find.part.kind == image::Kind::unknown
                    ? "that is a file system; make it again with its own tools"
                    : fmt::format("repack the whole of it, with --offset {:#x}", outer.origin()));
  }
}

}  // namespace

Place find_place(const InputFile& input, unsigned threads) {
  const ByteView window = input.window();
  Place place = {
      .file = input.whole_file(), .image = window, .is_stated = input.length().has_value()};
  const image::Part outline = within(input.path(), [&] {
    refuse_inner_part(place.file, window.origin(), threads);
    return image::open_outline(window);
  });
  if (!outline.is_open_ended) {
    place.image = outline.with_followers();
  } else if (!place.is_stated) {
    throw UsageError(fmt::format("{}: the Image at offset {:#x} does not say where it ends",
                                 input.path(), window.origin()),
                     "give the size of its partition with --length");
  }
  const ByteView rest = window.from(place.image.size());
  const ByteView padding = padding_at(rest);
  if (!padding.empty()) place.fill = padding.read<uint8_t>(padding.size() - 1);
  const bool ends_file = padding.size() == rest.size() && rest.size() < kFlashBlock;
  if (place.is_stated || !ends_file) place.room = place.image.size() + padding.size();
  return place;
}

size_t write_in_place_of(const Place& place, ByteView fresh, const std::string& path,
                         Diagnostics& diagnostics) {
  const size_t start = place.image.origin();
  const size_t old_size = place.image.size();
  if (place.room && fresh.size() > *place.room) {
    const size_t end = start + *place.room;
    throw Error(
        fmt::format("the new image has {} bytes, {} more than there is room for at offset {:#x}",
                    with_commas(fresh.size()), with_commas(fresh.size() - *place.room), start),
        "try --codec armz --best; piggy advise shows the size with each codec",
        {fmt::format("the room ends at {:#x}, {}", end,
                     end == place.file.size() ? "with the file"
                     : place.is_stated        ? "with --length or where other data starts"
                                              : "where other data starts")});
  }
  if (start + fresh.size() > place.file.size()) {
    diagnostics.note(fmt::format("the image ends the file, which grows by {} bytes",
                                 with_commas(start + fresh.size() - place.file.size())));
  } else if (place.room && fresh.size() > old_size && !place.is_stated) {
    diagnostics.note(fmt::format("the new image takes {} bytes of the padding after the old one",
                                 with_commas(fresh.size() - old_size)),
                     "a dump does not show where a partition ends; --length holds the image to it");
  }
  if (place.room == old_size && start + old_size < place.file.size() && !place.is_stated &&
      fresh != place.image) {
    diagnostics.warn(
        fmt::format("other data follows the old image closely, and stays at offset {:#x}",
                    start + old_size),
        "if it holds a checksum of the image, or is found by the image's size, that is now wrong");
  }

  // A file that ends with the image still does.
  const bool is_last = !place.room && start + old_size == place.file.size();
  const Bytes filling(is_last ? 0 : old_size - std::min(old_size, fresh.size()), place.fill);
  const size_t resumes = std::min(start + std::max(old_size, fresh.size()), place.file.size());
  std::vector<Piece> pieces = {{0, place.file.slice(0, start)},
                               {start, fresh},
                               {start + fresh.size(), filling},
                               {resumes, place.file.from(resumes)}};
  std::erase_if(pieces, [](const Piece& piece) { return piece.bytes.empty(); });
  write_pieces(path, pieces);
  return end_of(pieces);
}

}  // namespace piggy::job
