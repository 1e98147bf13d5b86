#include "cli/uimage_step.h"

#include <fmt/core.h>

#include <cstdlib>
#include <ctime>

#include "cli/terminal.h"
#include "compress/compress.h"
#include "image/nest/identify.h"

namespace piggy::cli {

using namespace image::uimage;

Options uimage_options() {
  return {{.name = "--load",
           .takes = Takes::address,
           .help = "Where U-Boot puts the payload (default: it runs where it is)",
           .alias = "-a"},
          {.name = "--entry",
           .takes = Takes::address,
           .help = "Where U-Boot starts it (default: the load address)",
           .alias = "-e"},
          {.name = "--name",
           .takes = Takes::text,
           .help = "What U-Boot prints; a uImage holds 32 bytes (default: Linux-RELEASE)",
           .alias = "-n"}};
}

std::optional<uint32_t> fixed_time() {
  const char* text = std::getenv("SOURCE_DATE_EPOCH");
  if (text == nullptr || *text == '\0') return std::nullopt;
  return within("SOURCE_DATE_EPOCH", [&] {
    const uint64_t seconds = parse_decimal(text);
    if (seconds > UINT32_MAX) {
      throw UsageError(fmt::format("{} is past the year 2106", seconds),
                       "give seconds since 1970, as date +%s prints them");
    }
    return static_cast<uint32_t>(seconds);
  });
}

FileContent read_payload(const Arguments& arguments, const std::string& option) {
  const ByteView input = arguments.file(option);
  const auto codec = compress::codec_named(arguments.text("--codec"));
  if (!codec || codec == image::codec_of(input).value_or(compress::Codec::none)) return {{}, input};
  if (image::codec_of(input)) {
    throw Error(fmt::format("{} is already {}", arguments.all(option)[0], image::describe(input)),
                "leave out --codec, or give the uncompressed file");
  }
  Progress progress(arguments.text("--codec"), input.size());
  return FileContent(compress::compress(
      input, {.codec = *codec,
              .dialect = compress::Dialect::u_boot,
              .best = arguments.has("--best"),
              .threads = static_cast<unsigned>(arguments.number("--threads").value_or(0)),
              .progress = progress.counter()}));
}

Type kernel_type(const Arguments& arguments, Diagnostics& diagnostics) {
  if (arguments.has("--load")) return Type::kernel;
  if (arguments.has("--entry")) throw UsageError("--entry needs --load", "give both, or neither");
  diagnostics.note("without --load the uImage has type kernel_noload, and runs where it is put",
                   "old U-Boots do not know that type, and need an address: give --load");
  return Type::kernel_noload;
}

Header complete_header(Header header, const Payload& payload, const Arguments& arguments,
                       Diagnostics& diagnostics) {
  header.load = arguments.number("--load").value_or(0);
  header.entry = arguments.number("--entry").value_or(header.load);
  header.time = fixed_time().value_or(std::time(nullptr));
  if (arguments.has("--name")) {
    header.name = arguments.text("--name");
  } else if (!payload.release.empty()) {
    header.name = ("Linux-" + payload.release).substr(0, kMaxNameSize);
  }
  header = with_payloads_addresses(header, payload.bytes);
  review(header, payload, diagnostics);
  return header;
}

Product describe(const Header& header, const std::string& path, size_t size) {
  const std::string name = header.name.substr(0, kMaxNameSize);
  std::string summary = fmt::format("\"{}\", {} {}", name, name_of(header.architecture).word,
                                    name_of(header.type).word);
  if (header.compression != Compression::none) {
    summary += fmt::format(", {}", name_of(header.compression).word);
  }
  if (header.type == Type::kernel || header.load != 0) {
    summary += fmt::format(", loads at {:#010x}", header.load);
  }
  if (header.entry != header.load) summary += fmt::format(", entry {:#010x}", header.entry);
  return {path,
          size,
          summary,
          {{"name", name},
           {"os", name_of(header.os).word},
           {"arch", name_of(header.architecture).word},
           {"type", name_of(header.type).word},
           {"compression", name_of(header.compression).word},
           {"load_address", fmt::format("{:#x}", header.load)},
           {"entry", fmt::format("{:#x}", header.entry)},
           {"time", header.time}}};
}

}  // namespace piggy::cli
