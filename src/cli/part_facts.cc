#include "cli/part_facts.h"

#include <fmt/core.h>

#include <ctime>

#include "base/text.h"
#include "image/zimage/zimage.h"

namespace piggy::cli {
namespace {

namespace android = image::android;
namespace fit = image::fit;
namespace uimage = image::uimage;
using image::Checksum;
using image::DeviceTreeFacts;
using image::ElfFacts;
using image::ImageFacts;
using image::Kind;
using image::Part;
using image::PrefixFacts;
using image::Role;
using image::StreamFacts;
using image::ZbootFacts;
using image::ZImageFacts;

// The phrases that are not empty, with commas between them.
std::string listed(const std::vector<std::string>& phrases) {
  std::string text;
  for (const std::string& phrase : phrases) {
    if (!phrase.empty()) text += (text.empty() ? "" : ", ") + phrase;
  }
  return text;
}

std::string when(bool condition, std::string_view phrase) {
  return std::string(condition ? phrase : "");
}

std::string quoted_after(std::string_view before, const std::string& text) {
  return text.empty() ? std::string(before) : fmt::format("{} \"{}\"", before, text);
}

std::string labelled(std::string_view label, const std::string& text) {
  return text.empty() ? "" : fmt::format("{} {}", label, text);
}

std::string hex_phrase(std::string_view label, std::optional<uint64_t> number) {
  return number ? fmt::format("{} {:#x}", label, *number) : "";
}

std::string size_phrase(std::string_view label, std::optional<uint64_t> size) {
  return size ? fmt::format("{} {} bytes", label, with_commas(*size)) : "";
}

Json hex_field(std::optional<uint64_t> number) {
  return number ? Json(fmt::format("{:#x}", *number)) : Json();
}

template <class T>
Json field(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

std::string date_of(std::time_t time) {
  std::tm parts{};
  char text[32];
  return {text, std::strftime(text, sizeof text, "%F %T UTC", gmtime_r(&time, &parts))};
}

template <class Field>
std::string word_of(Field value) {
  const uimage::Name name = uimage::name_of(value);
  return name.word == "unknown" ? fmt::format("unknown ({})", name.number) : std::string(name.word);
}

Json::List add_signatures(const std::vector<fit::Signature>& signatures, std::string_view indent,
                          PartFacts& facts) {
  Json::List list;
  for (const fit::Signature& each : signatures) {
    facts.lines.push_back(fmt::format("{}{}: {}, {}", indent, each.node,
                                      quoted_after(each.algorithm + " by key", each.key_name),
                                      each.has_value ? "not checked" : "not yet signed"));
    list.emplace_back(Json::Fields{{"node", each.node},
                                   {"algorithm", each.algorithm},
                                   {"key_name", each.key_name},
                                   {"signed", each.has_value}});
  }
  return list;
}

PartFacts describe(const std::monostate& /*none*/, const Part& part) {
  switch (part.kind) {
    case Kind::elf: return {"elf", "ELF file"};
    case Kind::zimage: return {"zimage", "zImage"};
    case Kind::prefixed: return {"prefix", "zImage behind a prefix"};
    case Kind::arm_image: return {"image", "ARM Image"};
    case Kind::arm64_image: return {"image", "arm64 Image"};
    case Kind::android: return {"android", "Android image"};
    case Kind::efi_zboot: return {"zboot", "EFI zboot image"};
    case Kind::uimage: return {"uimage", "uImage"};
    case Kind::device_tree: return {"dtb", "device tree"};
    case Kind::fit: return {"fit", "FIT"};
    case Kind::padding: return {"padding", "padding"};
    case Kind::signature: return {"signature", "signature"};
    default: break;
  }
  if (image::is_cpio(part.bytes)) return {"data", "cpio archive"};
  if (part.bytes.has_at(0, "hsqs")) return {"data", "SquashFS"};
  const std::string start(part.bytes.text().substr(0, 60));
  const std::string line = start.substr(0, start.find_first_of("\r\n"));
  if (line.size() >= 4 && printable(line) == line) return {"data", "text", {"starts with " + line}};
  return {"data",
          "data",
          {labelled("starts with", hex_of(ByteView(std::string_view(start).substr(0, 16))))}};
}

PartFacts describe(const StreamFacts& stream, const Part& part) {
  const bool is_filtered = stream.filter != abi::Filter::none;
  return {"stream",
          stream.codec == abi::Codec::none ? "stored" : fmt::format("{} stream", stream.name()),
          {listed({stream.parameters,
                   when(is_filtered, fmt::format("{} filter", compress::name_of(stream.filter))),
                   when(stream.has_size_word, "size word")}),
           when(!part.damage,
                percentage(part.bytes.size(), stream.unpacked_size) + " of what it holds")},
          {{"codec", stream.name()},
           {"parameters", stream.parameters},
           {"filter", compress::name_of(stream.filter)},
           {"size_word", stream.has_size_word},
           {"unpacked_size", stream.unpacked_size}}};
}

void add_descriptor(const abi::Descriptor& descriptor, PartFacts& facts) {
  const bool checks = (descriptor.options & abi::kCheckPayload) != 0;
  const bool extends = (descriptor.options & abi::kExtendCommandLine) != 0;
  const bool tells_hook = (descriptor.options & abi::kHookFailures) != 0;
  const std::string port = to_string(image::serial_port_of(descriptor));
  facts.lines.push_back(listed(
      {fmt::format("format version {}", descriptor.version), when(checks, "checks its payload"),
       when(extends, "extends the command line"), labelled("reports on", port),
       when(descriptor.hook_offset != 0,
            tells_hook ? "has a hook that hears of failures" : "has a hook")}));
  facts.fields.insert(facts.fields.end(), {{"format_version", descriptor.version},
                                           {"cpu", image::name_of(descriptor.cpu)},
                                           {"check", checks},
                                           {"extends_command_line", extends},
                                           {"report", port},
                                           {"hook", descriptor.hook_offset != 0},
                                           {"hook_failures", tells_hook}});
}

PartFacts describe(const ZImageFacts& zimage, const Part& /*part*/) {
  const std::optional<abi::Descriptor>& own = zimage.descriptor;
  const std::optional<uint32_t> bss_size = own ? own->bss_size : zimage.bss_size;
  PartFacts facts{
      "zimage",
      own ? fmt::format("zImage with piggy's stub for {}", image::name_of(own->cpu))
          : "zImage with the kernel's own stub",
      {listed({hex_phrase("text offset", zimage.text_offset), size_phrase("bss", bss_size),
               when(!zimage.size_word_offset, "no table"), when(zimage.is_big_endian, "big-endian"),
               when(zimage.start != 0, hex_phrase("linked at", zimage.start)),
               when(zimage.has_efi_entry, "UEFI entry")}),
       listed({when(zimage.finds_own_address == true, "finds RAM by itself"),
               hex_phrase("unpacks to", zimage.kernel_address),
               when(zimage.reads_appended_dtb, "takes an appended DTB"),
               when(zimage.folds_atags, "folds ATAGs into it")})},
      {{"stub", own ? "piggy" : "kernel"},
       {"text_offset", hex_field(zimage.text_offset)},
       {"bss_size", field(bss_size)},
       {"big_endian", zimage.is_big_endian},
       {"efi_entry", zimage.has_efi_entry},
       {"finds_ram", field(zimage.finds_own_address)},
       {"zreladdr", hex_field(zimage.kernel_address)},
       {"appended_dtb", zimage.reads_appended_dtb},
       {"folds_atags", zimage.folds_atags}}};
  if (own) add_descriptor(*own, facts);
  return facts;
}

PartFacts describe(const ImageFacts& kernel, const Part& part) {
  const bool is_arm64 = part.kind == Kind::arm64_image;
  return {"image",
          listed({is_arm64 ? "arm64 Image" : "ARM Image", labelled("Linux", kernel.release)}),
          {listed({hex_phrase("text offset", kernel.text_offset),
                   size_phrase("with its bss", kernel.size_in_memory),
                   when(kernel.is_big_endian, "big-endian"),
                   when(kernel.has_efi_entry, "UEFI entry")})},
          {{"arch", is_arm64 ? "arm64" : "arm"},
           {"release", kernel.release},
           {"text_offset", hex_field(kernel.text_offset)},
           {"size_in_memory", field(kernel.size_in_memory)},
           {"big_endian", kernel.is_big_endian},
           {"efi_entry", kernel.has_efi_entry}}};
}

PartFacts describe(const ElfFacts& file, const Part& /*part*/) {
  const std::string machine = file.machine == elf::Machine::arm ? "arm"
                              : file.machine == elf::Machine::aarch64
                                  ? "arm64"
                                  : fmt::format("machine {}", static_cast<unsigned>(file.machine));
  const bool is_object = file.type == elf::FileType::relocatable;
  return {"elf",
          listed({fmt::format("ELF {} for {}", is_object ? "object" : "program", machine),
                  labelled("Linux", file.release)}),
          {listed({file.is_64_bit ? "64-bit" : "32-bit",
                   file.is_big_endian ? "big-endian" : "little-endian"})},
          {{"arch", machine}, {"release", file.release}, {"big_endian", file.is_big_endian}}};
}

PartFacts describe(const DeviceTreeFacts& tree, const Part& part) {
  return {
      "dtb",
      quoted_after(part.role == Role::appended_dtb ? "appended device tree" : "device tree",
                   tree.model),
      {labelled("compatible with", tree.compatible), labelled("command line:", tree.command_line)},
      {{"model", tree.model},
       {"compatible", tree.compatible},
       {"command_line", tree.command_line}}};
}

PartFacts describe(const ZbootFacts& zboot, const Part& /*part*/) {
  return {"zboot",
          "EFI zboot image",
          {labelled("labelled", zboot.compression)},
          {{"compression", zboot.compression}}};
}

PartFacts describe(const PrefixFacts& prefix, const Part& /*part*/) {
  return {
      "prefix",
      fmt::format("zImage behind a prefix of {} bytes", with_commas(prefix.size)),
      {listed(
          {prefix.falls_through ? "code that runs on into the zImage" : "a vendor's header or code",
           prefix.machine ? fmt::format("sets the machine number {}", *prefix.machine) : ""})},
      {{"prefix_size", prefix.size},
       {"falls_through", prefix.falls_through},
       {"machine", field(prefix.machine)}}};
}

PartFacts describe(const uimage::Header& header, const Part& /*part*/) {
  return {"uimage",
          quoted_after("uImage", header.name),
          {listed({word_of(header.type), word_of(header.architecture), word_of(header.os),
                   "compression " + word_of(header.compression), date_of(header.time),
                   when(header.magic != uimage::kMagic, hex_phrase("magic", header.magic))})},
          {{"name", header.name},
           {"os", word_of(header.os)},
           {"arch", word_of(header.architecture)},
           {"type", word_of(header.type)},
           {"compression", word_of(header.compression)},
           {"time", header.time},
           {"magic", hex_field(header.magic)}}};
}

PartFacts describe(const fit::Fit& fit, const Part& /*part*/) {
  PartFacts facts{
      "fit", quoted_after("FIT", fit.description), {fit.time ? date_of(*fit.time) : ""}};
  const fit::Configuration* usual = fit.configuration();
  Json::List configurations;
  for (const fit::Configuration& each : fit.configurations) {
    facts.lines.push_back(fmt::format("configuration \"{}\"{}: {}", each.name,
                                      when(&each == usual, " (default)"), listed(each.images())));
    configurations.emplace_back(
        Json::Fields{{"name", each.name},
                     {"description", each.description},
                     {"default", &each == usual},
                     {"kernel", each.kernel},
                     {"ramdisk", each.ramdisk},
                     {"firmware", each.firmware},
                     {"fdt", Json::List(each.device_trees.begin(), each.device_trees.end())},
                     {"loadables", Json::List(each.loadables.begin(), each.loadables.end())},
                     {"signatures", add_signatures(each.signatures, "  ", facts)}});
  }
  facts.fields = {{"description", fit.description},
                  {"time", field(fit.time)},
                  {"configurations", configurations}};
  return facts;
}

PartFacts describe(const fit::Image& image, const Part& /*part*/) {
  const bool is_external = image.storage != fit::Storage::embedded;
  PartFacts facts{
      "fit_image",
      listed({quoted_after("image", image.name), image.description}),
      {listed({image.type, image.architecture, image.os, labelled("compression", image.compression),
               when(is_external, "outside the tree"), when(image.is_encrypted, "encrypted")})}};
  facts.fields = {{"name", image.name},
                  {"description", image.description},
                  {"os", image.os},
                  {"arch", image.architecture},
                  {"type", image.type},
                  {"compression", image.compression},
                  {"external", is_external},
                  {"encrypted", image.is_encrypted},
                  {"signatures", add_signatures(image.signatures, "", facts)}};
  return facts;
}

PartFacts describe(const android::BootImage& image, const Part& /*part*/) {
  const auto text = [](const std::string& value) { return value.empty() ? Json() : Json(value); };
  return {"android",
          quoted_after(image.is_vendors ? "Android vendor_boot image" : "Android boot image",
                       image.board),
          {listed({fmt::format("header version {}", image.version),
                   size_phrase("pages of", image.page_size), labelled("Android", image.os_version),
                   labelled("patch level", image.patch_level),
                   hex_phrase("tags at", image.tags_address)}),
           labelled("command line:", image.command_line)},
          {{"vendor_boot", image.is_vendors},
           {"header_version", image.version},
           {"page_size", image.page_size},
           {"name", image.board},
           {"command_line", image.command_line},
           {"os_version", text(image.os_version)},
           {"patch_level", text(image.patch_level)},
           {"tags_address", hex_field(image.tags_address)}}};
}

std::string_view title_of(android::Slot slot) {
  using android::Slot;
  switch (slot) {
    case Slot::second: return "second stage";
    case Slot::recovery_dtbo: return "recovery's overlays";
    case Slot::dtb: return "device trees";
    case Slot::qcdt: return "Qualcomm's device trees";
    case Slot::ramdisk_table: return "table of ramdisks";
    case Slot::boot_signature: return "boot signature, not checked";
    case Slot::marker: return "Samsung's marker";
    case Slot::avb1_signature: return "signature for Verified Boot 1, not checked";
    case Slot::extra: return "other data";
    case Slot::vbmeta: return "AVB vbmeta block, signature not checked";
    case Slot::avb_footer: return "AVB footer";
    default: return name_of(slot);
  }
}

PartFacts describe(const android::Section& section, const Part& /*part*/) {
  return {"android_section",
          quoted_after(title_of(section.slot), section.name),
          {},
          {{"section", name_of(section.slot)}, {"name", section.name}}};
}

void add_checksums(const Part& part, PartFacts& facts) {
  Json::List list;
  for (const Checksum& each : part.checksums) {
    const bool is_good = each.verdict == Checksum::Verdict::good;
    const bool is_bad = each.verdict == Checksum::Verdict::bad;
    constexpr size_t kShown = 16;
    facts.lines.push_back(fmt::format("{}: {} {}{} {}", each.covers, each.algorithm,
                                      each.stored.substr(0, kShown),
                                      when(each.stored.size() > kShown, "..."),
                                      is_good  ? "ok"
                                      : is_bad ? "WRONG"
                                               : "not checked"));
    list.emplace_back(Json::Fields{{"covers", each.covers},
                                   {"algorithm", each.algorithm},
                                   {"value", each.stored},
                                   {"ok", is_good || is_bad ? Json(is_good) : Json()}});
  }
  facts.fields.emplace_back("checksums", list);
}

}  // namespace

PartFacts facts_of(const Part& part) {
  PartFacts facts = std::visit([&](const auto& each) { return describe(each, part); }, part.facts);
  facts.lines.push_back(listed({hex_phrase("loads at", part.load), hex_phrase("entry", part.entry),
                                when(part.is_signed, "signed for Secure Boot, not checked")}));
  if (part.load) facts.fields.emplace_back("load_address", hex_field(part.load));
  if (part.entry) facts.fields.emplace_back("entry", hex_field(part.entry));
  if (part.is_signed) facts.fields.emplace_back("signed", true);
  add_checksums(part, facts);
  if (part.damage) facts.lines.push_back("DAMAGED: " + part.damage->message);
  facts.fields.emplace_back("damage", part.damage ? Json(part.damage->message) : Json());
  std::erase(facts.lines, "");
  return facts;
}

PartFacts content_facts(Kind kind) {
  if (kind == Kind::unknown) return {"data", "cpio archive"};
  return describe(std::monostate{}, {kind});
}

}  // namespace piggy::cli
