#include "job/u_boot/uimage.h"

#include <fmt/core.h>

#include <cstdlib>
#include <ctime>

#include "base/text.h"
#include "image/nest/identify.h"

namespace piggy::job {
namespace {

namespace uimage = image::uimage;
using uimage::Architecture;
using uimage::Compression;
using uimage::Header;
using uimage::Payload;
using uimage::Type;

Architecture architecture_of(const Payload& payload) {
  return payload.is_arm64 ? Architecture::arm64 : Architecture::arm;
}

// Without a load address, a kernel runs wherever it is put.
Type kernel_type(const HeaderSettings& settings, Diagnostics& diagnostics) {
  if (settings.load) return Type::kernel;
  if (settings.entry) throw UsageError("--entry needs --load", "give both, or neither");
  diagnostics.note("without --load the uImage has type kernel_noload, and runs where it is put",
                   "old U-Boots do not know that type, and need an address: give --load");
  return Type::kernel_noload;
}

// Completes a header that has its type and labels, and reviews it.
Header complete_header(Header header, const Payload& payload, const HeaderSettings& settings,
                       Diagnostics& diagnostics) {
  header.load = settings.load.value_or(0);
  header.entry = settings.entry.value_or(header.load);
  header.time = time_stamp();
  if (settings.name) {
    header.name = *settings.name;
  } else if (!payload.release.empty()) {
    header.name = ("Linux-" + payload.release).substr(0, uimage::kMaxNameSize);
  }
  header = with_payloads_addresses(header, payload.bytes);
  review(header, payload, diagnostics);
  return header;
}

Header choose_fields(const Payload& payload, const UImageRequest& request,
                     Diagnostics& diagnostics) {
  std::optional<Type> type = request.type;
  if (type == Type::fdt_legacy) type = Type::flat_dt;
  const bool is_kernel = !type || type == Type::kernel || type == Type::kernel_noload;
  const std::optional<Compression> label = request.label;
  if (is_kernel && !label && !payload.compression) {
    throw Error(fmt::format("U-Boot cannot unpack {} in a uImage", payload.codec_name()),
                "give the uncompressed Image with --codec lzma, or wrap a zImage");
  }

  Header header;
  header.os = request.os.value_or(header.os);
  header.architecture = request.architecture.value_or(architecture_of(payload));
  // The kernel unpacks a ramdisk, and U-Boot only hands it on.
  header.compression = label.value_or(
      type == Type::ramdisk ? Compression::none : payload.compression.value_or(Compression::none));
  if (!request.header.load &&
      (type == Type::kernel || (!type && header.compression != Compression::none))) {
    throw UsageError("U-Boot must be told where to put this kernel",
                     "give --load, most often the start of RAM plus 0x8000");
  }
  header.type = type ? *type : kernel_type(request.header, diagnostics);
  return header;
}

}  // namespace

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

uint32_t time_stamp() { return fixed_time().value_or(std::time(nullptr)); }

FileContent read_payload(const InputFile& file, const Packing& packing, const Workers& workers) {
  const ByteView input = file.bytes();
  const std::optional<compress::Codec> codec = packing.codec;
  if (!codec || codec == image::codec_of(input).value_or(compress::Codec::none)) return {{}, input};
  if (image::codec_of(input)) {
    throw Error(fmt::format("{} is already {}", file.path(), image::describe(input)),
                "leave out --codec, or give the uncompressed file");
  }
  return FileContent(compress::compress(
      input, {.codec = *codec,
              .dialect = compress::Dialect::u_boot,
              .best = packing.best,
              .threads = workers.threads,
              .progress = workers.progress(compress::name_of(*codec), input.size())}));
}

MadeUImage wrap_in_uimage(const Payload& kernel, const HeaderSettings& settings,
                          const std::string& path, Diagnostics& diagnostics) {
  const Header header = complete_header(
      {.architecture = architecture_of(kernel), .type = kernel_type(settings, diagnostics)}, kernel,
      settings, diagnostics);
  return {{path, FileContent(uimage::make(header, {kernel.bytes}))}, header};
}

MadeUImage write_uimage(const UImageRequest& request, Diagnostics& diagnostics) {
  const std::vector<InputFile>& files = request.files;
  const FileContent first = read_payload(files.at(0), request.packing, request.workers);
  std::vector<ByteView> parts = {first.bytes()};
  while (parts.size() < files.size()) parts.push_back(files[parts.size()].bytes());
  for (const InputFile& file : files) {
    if (file.bytes().empty()) throw Error(file.path() + ": the file is empty");
  }

  const Payload payload = within(files[0].path(), [&] { return uimage::examine(first.bytes()); });
  const Header header = complete_header(choose_fields(payload, request, diagnostics), payload,
                                        request.header, diagnostics);
  review_further_parts(header, payload, parts, diagnostics);
  const Output output = {request.output, FileContent(uimage::make(header, parts))};
  write_outputs({output});
  return {output, header};
}

}  // namespace piggy::job
