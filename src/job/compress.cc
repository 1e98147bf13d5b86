#include "job/compress.h"

#include <fmt/core.h>

#include "image/nest/identify.h"

namespace piggy::job {
namespace {

using compress::Codec;
using compress::Dialect;

void check_size_word(const CompressRequest& request) {
  if (request.dialect == Dialect::u_boot) {
    throw UsageError("the size word belongs to a zImage's payload, not to U-Boot's",
                     "leave out --size-word");
  }
  if (request.codec == Codec::zstd) {
    throw UsageError("the ARM kernel's zImage decompressor has no zstd",
                     "use piggy's own stub: piggy zimage --codec zstd");
  }
}

}  // namespace

size_t write_compressed(const CompressRequest& request, Diagnostics& diagnostics) {
  if (request.adds_size_word) check_size_word(request);
  const ByteView input = request.input.bytes();
  const image::Kind kind = image::identify(input);
  if (kind == image::Kind::stream || kind == image::Kind::bzip2 || kind == image::Kind::zimage) {
    diagnostics.warn(fmt::format("{} is already {}", request.input.path(), image::describe(input)));
  }
  if (request.codec == Codec::zstd && request.dialect == Dialect::kernel) {
    diagnostics.note("the ARM kernel reads zstd as an initramfs, but not as a zImage's payload");
  }
  Bytes stream = compress::compress(input, {.codec = request.codec,
                                            .dialect = request.dialect,
                                            .filter = request.filter,
                                            .content = request.filter,
                                            .best = request.best,
                                            .threads = request.workers.threads,
                                            .progress = request.workers.progress(
                                                compress::name_of(request.codec), input.size())});
  if (request.adds_size_word) compress::append_size_word(stream, request.codec, input.size());
  write_file(request.output, stream);
  return stream.size();
}

}  // namespace piggy::job
