// piggy compress: a payload in the dialect that its reader accepts.
#include <fmt/core.h>

#include "cli/commands/commands.h"
#include "cli/common_options.h"
#include "job/compress.h"

namespace piggy::cli {
namespace {

Options options_of(job::CompressRequest& request) {
  using compress::Dialect;
  using compress::Filter;
  Option codec = codec_option(
      [&request](const Value& name) { request.codec = compress::all_codecs()[name.number].codec; });
  codec.help = codecs_that([](const auto& each) { return each.codec != compress::Codec::armz; });
  codec.required = true;
  return {input_operand("FILE", as_input(request.input), "What to compress"),
          output_option(request.output, "The stream to write"),
          codec,
          {.name = "--for",
           .field = as_choice<Dialect>(request.dialect,
                                       {{"kernel", Dialect::kernel}, {"u-boot", Dialect::u_boot}}),
           .help = "Who will unpack it: kernel or u-boot",
           .placeholder = "READER",
           .fallback = "kernel"},
          {.name = "--filter",
           .field = as_choice<Filter>(request.filter, {{"none", Filter::none},
                                                       {"arm", Filter::arm},
                                                       {"thumb", Filter::thumb},
                                                       {"arm64", Filter::arm64}}),
           .help = "A branch filter: arm, which the kernel reads with xz, or none"},
          {.name = "--size-word",
           .field = as_flag(request.adds_size_word),
           .help = "End with the unpacked size, as a zImage's payload does"},
          best_option(request.best)};
}

Report run_compress(CommandLine& line, Diagnostics& diagnostics) {
  job::CompressRequest request;
  line.read(joined({options_of(request), part_options(request.input)}));
  request.workers = line.workers();

  const size_t size = job::write_compressed(request, diagnostics);
  const size_t unpacked_size = request.input.bytes().size();
  const std::string_view codec = compress::name_of(request.codec);
  const char* reader = request.dialect == compress::Dialect::u_boot ? "u-boot" : "kernel";
  return report_of(
      {{request.output,
        size,
        fmt::format("{} for {}, {} of the input", codec, reader, percentage(size, unpacked_size)),
        {{"codec", codec},
         {"for", reader},
         {"filter", compress::name_of(request.filter)},
         {"unpacked_size", unpacked_size}}}});
}

}  // namespace

Command compress_command() {
  return {"compress", "Compress a file in the dialect that the kernel or U-Boot reads",
          "piggy compress Image -o Image.lz4 --codec lz4 --for u-boot", run_compress};
}

}  // namespace piggy::cli
