// piggy compress: a payload in the dialect that its reader accepts.
#include "compress/compress.h"

#include <fmt/core.h>

#include "cli/commands/commands.h"
#include "cli/terminal.h"
#include "image/nest/identify.h"

namespace piggy::cli {
namespace {

using compress::Codec;
using compress::Dialect;
using compress::Filter;

Filter filter_named(std::string_view name) {
  for (const Filter filter : {Filter::arm, Filter::thumb, Filter::arm64}) {
    if (compress::name_of(filter) == name) return filter;
  }
  return Filter::none;
}

void check_size_word(const compress::Options& options) {
  if (options.dialect == Dialect::u_boot) {
    throw UsageError("the size word belongs to a zImage's payload, not to U-Boot's",
                     "leave out --size-word");
  }
  if (options.codec == Codec::zstd) {
    throw UsageError("the ARM kernel's zImage decompressor has no zstd",
                     "use piggy's own stub: piggy zimage --codec zstd");
  }
}

Report run_compress(const Arguments& arguments, Diagnostics& diagnostics) {
  compress::Options options{
      .codec = compress::codec_named(arguments.text("--codec")).value_or(Codec::none),
      .dialect = arguments.text("--for") == "u-boot" ? Dialect::u_boot : Dialect::kernel,
      .filter = filter_named(arguments.text("--filter")),
      .best = arguments.has("--best"),
      .threads = static_cast<unsigned>(arguments.number("--threads").value_or(0))};
  options.content = options.filter;
  if (arguments.has("--size-word")) check_size_word(options);

  const ByteView input = arguments.file("FILE");
  const image::Kind kind = image::identify(input);
  if (kind == image::Kind::stream || kind == image::Kind::bzip2 || kind == image::Kind::zimage) {
    diagnostics.warn(
        fmt::format("{} is already {}", arguments.text("FILE"), image::describe(input)));
  }
  if (options.codec == Codec::zstd && options.dialect == Dialect::kernel) {
    diagnostics.note("the ARM kernel reads zstd as an initramfs, but not as a zImage's payload");
  }
  Bytes stream;
  {
    Progress progress(arguments.text("--codec"), input.size());
    options.progress = progress.counter();
    stream = compress::compress(input, options);
  }
  if (arguments.has("--size-word")) compress::append_size_word(stream, options.codec, input.size());

  write_file(arguments.text("--output"), stream);
  return report_of({{arguments.text("--output"),
                     stream.size(),
                     fmt::format("{} for {}, {} of the input", arguments.text("--codec"),
                                 arguments.text("--for"), percentage(stream.size(), input.size())),
                     {{"codec", arguments.text("--codec")},
                      {"for", arguments.text("--for")},
                      {"filter", compress::name_of(options.filter)},
                      {"unpacked_size", input.size()}}}});
}

}  // namespace

Command compress_command() {
  Option codec = codec_option();
  codec.required = true;
  return {
      "compress",
      "Compress a file in the dialect that the kernel or U-Boot reads",
      "piggy compress Image -o Image.lz4 --codec lz4 --for u-boot",
      {input_operand("FILE", "What to compress"),
       output_option("The stream to write"),
       codec,
       {.name = "--for",
        .takes = Takes::choice,
        .help = "Who will unpack it: kernel or u-boot",
        .placeholder = "READER",
        .choices = {"kernel", "u-boot"},
        .fallback = "kernel"},
       {.name = "--filter",
        .takes = Takes::choice,
        .help = "A branch filter: arm, which the kernel reads with xz, or none",
        .choices = {"none", "arm", "thumb", "arm64"}},
       {.name = "--size-word", .help = "End with the unpacked size, as a zImage's payload does"},
       best_option()},
      run_compress};
}

}  // namespace piggy::cli
