// What the table's `unpack` may point to. The linker takes the one for the program's codecs.
#include "overlay/fetch.h"
#include "overlay/unpack/deflate.h"
#include "overlay/unpack/lz4.h"

namespace piggy::overlay {
namespace {

// Not on the stack, where every thread would need room for it. Only one load runs at a time.
DeflateWorkspace deflate_workspace;

int error_of(const Source<Reader>& source) {
  return source.has_read_failed() ? PIGGY_OVERLAY_READ_FAILED : PIGGY_OVERLAY_CORRUPT;
}

}  // namespace

extern "C" [[gnu::noinline]] int __piggy_overlay_unpack_lz4(const Row& row, Reader read) {
  Source source(read, row.load_address, row.stored_size);
  return unpack_lz4(source, start_of(row), row.size) ? PIGGY_OVERLAY_OK : error_of(source);
}

extern "C" [[gnu::noinline]] int __piggy_overlay_unpack_deflate(const Row& row, Reader read) {
  Source source(read, row.load_address, row.stored_size);
  Deflate decoder(source, deflate_workspace);
  return decoder.unpack(start_of(row), row.size) ? PIGGY_OVERLAY_OK : error_of(source);
}

extern "C" int __piggy_overlay_unpack_either(const Row& row, Reader read) {
  return row.codec == abi::OverlayCodec::lz4 ? __piggy_overlay_unpack_lz4(row, read)
                                             : __piggy_overlay_unpack_deflate(row, read);
}

}  // namespace piggy::overlay
