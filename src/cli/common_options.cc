#include "cli/common_options.h"

#include <fmt/core.h>

#include "base/text.h"

namespace piggy::cli {
namespace {

Options options_for_part_of(const std::function<job::InputFile&()>& input) {
  const auto set_offset = [input](const Value& offset) {
    input() = input().part(offset.number, input().length());
  };
  const auto set_length = [input](const Value& length) {
    if (length.number == 0) throw UsageError("0 bytes hold nothing");
    input() = input().part(input().offset(), length.number);
  };
  return {{.name = "--offset",
           .field = {Takes::size, set_offset},
           .help = "Take the image that starts this far into the input",
           .placeholder = "OFFSET"},
          {.name = "--length",
           .field = {Takes::size, set_length},
           .help = "Take this many bytes from there (default: up to the image's end)"}};
}

}  // namespace

Options part_options(job::InputFile& input) {
  return options_for_part_of([&input]() -> job::InputFile& { return input; });
}

Options part_options(std::vector<job::InputFile>& inputs) {
  return options_for_part_of([&inputs]() -> job::InputFile& { return inputs.at(0); });
}

Option input_operand(std::string name, Field field, std::string help) {
  return {.name = std::move(name),
          .field = std::move(field),
          .help = std::move(help),
          .required = true};
}

Option output_option(std::string& path, std::string help) {
  return {.name = "--output",
          .field = as_output(path),
          .help = std::move(help),
          .alias = "-o",
          .required = true};
}

Option best_option(bool& best) {
  return {.name = "--best", .field = as_flag(best), .help = "Spend time for a smaller result"};
}

Option configuration_option(std::optional<std::string>& name) {
  return {.name = "--config",
          .field = as_text(name),
          .help = "The configuration of a FIT whose kernel is meant (default: the FIT's)",
          .placeholder = "NAME"};
}

Option trusted_key_option(job::InputFile& key) {
  return {.name = "--key",
          .field = as_input(key),
          .help = "Verify a FIT's signatures with a key, a certificate or U-Boot's own DTB"};
}

std::string codecs_that(bool (*qualifies)(const compress::CodecFacts&)) {
  std::vector<std::string> names;
  for (const compress::CodecFacts& codec : compress::all_codecs()) {
    if (qualifies(codec)) names.emplace_back(codec.name);
  }
  return alternatives(names);
}

Option codec_option(std::function<void(const Value&)> store) {
  std::vector<std::string> names;
  for (const compress::CodecFacts& codec : compress::all_codecs()) names.emplace_back(codec.name);
  return {
      .name = "--codec", .field = as_choice(names, std::move(store)), .help = alternatives(names)};
}

Options packing_options(job::Packing& packing, std::string_view payload) {
  const std::string names = codecs_that([](const compress::CodecFacts& each) {
    return each.is_for_u_boot && each.codec != compress::Codec::none;
  });
  Option codec = codec_option(
      [&packing](const Value& name) { packing.codec = compress::codec_named(name.text); });
  codec.help = fmt::format("Compress the {} for U-Boot first: {}", payload, names);
  return {codec, best_option(packing.best)};
}

Options core_options(const boot::Core*& core, std::optional<unsigned>& mhz) {
  std::vector<std::string> names;
  for (const boot::Core& each : boot::all_cores()) names.emplace_back(each.name);
  return {{.name = "--core",
           .field =
               as_choice(names, [&core](const Value& name) { core = boot::core_named(name.text); }),
           .help = "The board's core, such as arm926, cortex-a7 or cortex-a53"},
          {.name = "--mhz",
           .field = as_number(mhz),
           .help = "Its clock as the loader leaves it (default: a usual one for the core)",
           .maximum = 10000}};
}

Options header_options(job::HeaderSettings& settings) {
  return {{.name = "--load",
           .field = as_address(settings.load),
           .help = "Where U-Boot puts the payload (default: it runs where it is)",
           .alias = "-a"},
          {.name = "--entry",
           .field = as_address(settings.entry),
           .help = "Where U-Boot starts it (default: the load address)",
           .alias = "-e"},
          {.name = "--name",
           .field = as_text(settings.name),
           .help = "What U-Boot prints; a uImage holds 32 bytes (default: Linux-RELEASE)",
           .alias = "-n"}};
}

Options fit_options(job::FitSettings& settings, const std::string& prefix) {
  return {
      {.name = prefix + "dtb",
       .field = as_input(settings.dtbs),
       .help = "A board's device tree; each gets a configuration, and the first is the default"},
      {.name = prefix + "initrd", .field = as_input(settings.initrd), .help = "The FIT's initrd"},
      {.name = prefix + "hash",
       .field = as_choice({"sha256", "sha384", "sha512", "sha1", "md5", "crc32"},
                          as_text(settings.hash).store),
       .help = "sha256 (the default), sha384, sha512, sha1, md5 or crc32"},
      {.name = prefix + "key",
       .field = as_input(settings.key),
       .help = "Sign each configuration with this private RSA or ECDSA key"},
      {.name = prefix + "key-name",
       .field = as_text(settings.key_name),
       .help = "The key's name in U-Boot (default: that of its file, without the ending)"},
      {.name = prefix + "external",
       .field = as_size(settings.external_alignment),
       .help = "Store the data after the tree, with this alignment"}};
}

}  // namespace piggy::cli
