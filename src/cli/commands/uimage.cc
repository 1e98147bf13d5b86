// piggy uimage: U-Boot's legacy container, with the fields that the payload implies.
#include <fmt/core.h>

#include "cli/commands/commands.h"
#include "cli/uimage_step.h"

namespace piggy::cli {
namespace {

using namespace image::uimage;

template <class Field>
Option field_option(std::string name, std::string alias, std::string help) {
  Option option{.name = std::move(name),
                .takes = Takes::choice,
                .help = std::move(help),
                .alias = std::move(alias)};
  for (const Name& each : names_of(Field{})) {
    if (each.word != "invalid") option.choices.emplace_back(each.word);
  }
  return option;
}

Header choose_fields(const Payload& payload, const Arguments& arguments, Diagnostics& diagnostics) {
  std::optional<Type> type = named<Type>(arguments.text("--type"));
  if (type == Type::fdt_legacy) type = Type::flat_dt;
  const bool is_kernel = !type || type == Type::kernel || type == Type::kernel_noload;
  const auto label = named<Compression>(arguments.text("--compression"));
  if (is_kernel && !label && !payload.compression) {
    throw Error("U-Boot cannot unpack xz in a uImage",
                "give the uncompressed Image with --codec lzma, or wrap a zImage");
  }

  Header header;
  header.os = named<Os>(arguments.text("--os")).value_or(header.os);
  header.architecture = named<Architecture>(arguments.text("--arch"))
                            .value_or(payload.is_arm64 ? Architecture::arm64 : Architecture::arm);
  // The kernel unpacks a ramdisk, and U-Boot only hands it on.
  header.compression = label.value_or(
      type == Type::ramdisk ? Compression::none : payload.compression.value_or(Compression::none));
  if (!arguments.has("--load") &&
      (type == Type::kernel || (!type && header.compression != Compression::none))) {
    throw UsageError("U-Boot must be told where to put this kernel",
                     "give --load, most often the start of RAM plus 0x8000");
  }
  header.type = type ? *type : kernel_type(arguments, diagnostics);
  return header;
}

Report run_uimage(const Arguments& arguments, Diagnostics& diagnostics) {
  const std::vector<std::string> paths = arguments.all("FILE");
  const FileContent first = read_payload(arguments, "FILE");
  std::vector<ByteView> parts = {first.bytes()};
  while (parts.size() < paths.size()) parts.push_back(arguments.file("FILE", parts.size()));
  for (size_t index = 0; index < paths.size(); ++index) {
    if (arguments.file("FILE", index).empty()) throw Error(paths[index] + ": the file is empty");
  }

  const Payload payload = within(paths[0], [&] { return examine(first.bytes()); });
  const Header header = complete_header(choose_fields(payload, arguments, diagnostics), payload,
                                        arguments, diagnostics);
  review_further_parts(header, payload, parts, diagnostics);
  const Bytes uimage = make(header, parts);
  write_file(arguments.text("--output"), uimage);
  return report_of({describe(header, arguments.text("--output"), uimage.size())});
}

}  // namespace

Command uimage_command() {
  Option files = input_operand("FILE", "The payload; --type multi takes several");
  files.repeats = true;
  Option codec = codec_option();
  codec.help = "Compress the payload for U-Boot first: gzip, lzo, lzma, lz4 or zstd";
  return {
      "uimage", "Wrap a file in U-Boot's legacy header",
      "piggy uimage zImage -o uImage --load 0x40008000",
      joined({{files, output_option("The uImage to write")},
              uimage_options(),
              {field_option<Type>("--type", "-T",
                                  "kernel (the default), kernel_noload, ramdisk, script, multi..."),
               field_option<Architecture>(
                   "--arch", "-A", "As in mkimage (default: arm, or arm64 for such an Image)"),
               field_option<Os>("--os", "-O", "As in mkimage (default: linux)"),
               field_option<Compression>("--compression", "-C",
                                         "Only the label (default: what the payload is)"),
               codec, best_option()}}),
      run_uimage};
}

}  // namespace piggy::cli
