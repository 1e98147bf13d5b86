#include <fmt/core.h>
#include <getopt.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "base/text.h"
#include "cli/drop_ins/mkimage.h"

namespace piggy::cli::mkimage {
namespace {

using namespace image::uimage;
using job::mkimage::Origin;
using job::mkimage::Request;

constexpr const char* kHelp = R"(Make or list U-Boot's images, with the flags of mkimage.

Usage: piggy-mkimage -l IMAGE
       piggy-mkimage [-x] -A ARCH -O OS -T TYPE -C LABEL -a LOAD -e ENTRY -n NAME -d FILE IMAGE
       piggy-mkimage -f SOURCE.its FIT
       piggy-mkimage -f auto|auto-conf -A ... -d FILE [-b DTB]... [-i RAMDISK] FIT
       piggy-mkimage -F FIT

  -A -O -T -C    the header's fields; "-T list" shows the types. -C only labels
  -a -e HEX      the load address and the entry point
  -d FILE[:...]  the data; the types multi and script take several files
  -x             run in place: the header replaces the data's first 64 bytes
  -s             write the header alone
  -M HEX         a vendor's magic number
  -q             with -l, check the image and print nothing

  -D OPTIONS     for dtc
  -F             hash and sign a FIT again; -t renews its time stamp
  -E             store the data after the tree, aligned to -B HEX or starting at -p HEX

  -k DIR         sign with DIR/NAME.key (RSA) or DIR/NAME.pem (ECDSA)
  -G FILE        sign with this key
  -g NAME        the key's name, for -f auto and auto-conf
  -o HASH,KEY    the algorithm, as in sha256,rsa2048
  -c TEXT        a comment for each signature
  -K DTB         add the public keys to U-Boot's device tree; -r makes them required

A boot ROM's format, a key in a token and encryption go to U-Boot's mkimage, if it is on the path.
)";

constexpr const char* kFlags = ":a:A:b:B:c:C:d:D:e:Ef:Fg:G:hi:k:K:lM:n:N:o:O:p:qrR:stT:vVx";
constexpr std::pair<const char*, char> kLongFlags[] = {
    {"load-address", 'a'}, {"architecture", 'A'},  {"device-tree", 'b'},
    {"alignment", 'B'},    {"comment", 'c'},       {"compression", 'C'},
    {"image", 'd'},        {"dtcopts", 'D'},       {"entry-point", 'e'},
    {"external", 'E'},     {"fit", 'f'},           {"update", 'F'},
    {"key-file", 'G'},     {"key-name-hint", 'g'}, {"help", 'h'},
    {"initramfs", 'i'},    {"key-dir", 'k'},       {"key-dest", 'K'},
    {"list", 'l'},         {"magic", 'M'},         {"config", 'n'},
    {"engine", 'N'},       {"algo", 'o'},          {"os", 'O'},
    {"position", 'p'},     {"quiet", 'q'},         {"key-required", 'r'},
    {"no-copy", 's'},      {"touch", 't'},         {"secondary-config", 'R'},
    {"type", 'T'},         {"verbose", 'v'},       {"version", 'V'},
    {"xip", 'x'}};

constexpr Architecture kMips{5};
constexpr Architecture kMips64{6};
constexpr Architecture kPowerPc{7};

std::vector<option> long_flags() {
  std::vector<option> table;
  for (const auto& [name, flag] : kLongFlags) {
    const bool takes_value = std::strchr(kFlags, flag)[1] == ':';
    table.push_back({name, takes_value ? required_argument : no_argument, nullptr, flag});
  }
  table.emplace_back();
  return table;
}

uint64_t parse_hex(char flag, const char* text) {
  char* end = nullptr;
  errno = 0;
  const uint64_t value = std::strtoull(text, &end, 16);
  if (*end != '\0' || errno != 0 || std::strchr(text, '-') != nullptr) {
    throw UsageError(fmt::format("-{}: \"{}\" is not a hex number", flag, text),
                     "write up to 16 hex digits, with or without 0x");
  }
  return value;
}

template <class Field>
std::vector<std::string> table_of() {
  std::vector<std::string> lines;
  for (const Name& name : names_of(Field{})) {
    if (name.word != "invalid") lines.push_back(fmt::format("{:<15}  {}", name.word, name.title));
  }
  std::sort(lines.begin(), lines.end());
  return lines;
}

template <class Field>
Field parse_field(std::string_view what, std::string_view text) {
  std::string word = lower_case(text);
  if (word == "ppc") word = "powerpc";
  if (word == "fdt_legacy") word = "flat_dt";
  if (const std::optional<Field> field = named<Field>(word)) return *field;
  // A later mkimage, or a vendor's, may know it.
  throw Unsupported(fmt::format("\"{}\" is not {} that piggy knows", text, what), {},
                    table_of<Field>());
}

std::string list_of_types() {
  std::string text;
  for (const Name& name : names_of(Type{})) {
    if (is_legacy(Type{name.number})) text += fmt::format("\t{:<15}  {}\n", name.word, name.title);
  }
  return text;
}

std::string key_path(char flag, std::string_view value) {
  if (value.starts_with("pkcs11:")) {
    // The URI is not repeated, since it may hold a PIN.
    throw Unsupported(fmt::format("-{} with a PKCS#11 URI is not supported", flag),
                      "make the FIT here, and sign it with U-Boot's mkimage -F");
  }
  return std::string(value);
}

// The flags whose meaning depends on the others.
struct Pending {
  std::optional<uint64_t> entry;
  bool lists = false;
  bool updates = false;
  bool is_quiet = false;
};

void take_flag(char flag, const char* value, Request& request, Pending& pending) {
  Header& header = request.header;
  switch (flag) {
    case 'a': header.load = parse_hex(flag, value); break;
    case 'A': header.architecture = parse_field<Architecture>("an architecture", value); break;
    case 'b': request.device_trees.emplace_back(value); break;
    case 'B': request.layout.alignment = std::max<uint64_t>(parse_hex(flag, value), 1); break;
    case 'c': request.comment = value; break;
    case 'C': header.compression = parse_field<Compression>("a compression type", value); break;
    case 'd': request.data = value; break;
    case 'D': request.dtc_options = value; break;
    case 'e': pending.entry = parse_hex(flag, value); break;
    case 'E': request.layout.is_external = true; break;
    case 'f': request.source = value; break;
    case 'F': pending.updates = true; break;
    case 'g': request.key_name = value; break;
    case 'G': request.key_file = key_path(flag, value); break;
    case 'i': request.ramdisk = value; break;
    case 'k': request.key_folder = key_path(flag, value); break;
    case 'K': request.key_destination = value; break;
    case 'l': pending.lists = true; break;
    case 'M':
      if (parse_hex(flag, value) > UINT32_MAX) throw UsageError("-M: a magic number has 32 bits");
      header.magic = parse_hex(flag, value);
      break;
    case 'n': header.name = value; break;
    case 'N':
      throw Unsupported("-N is not supported: piggy signs with key files, not OpenSSL engines",
                        "make the FIT here, and sign it with U-Boot's mkimage -F -N");
    case 'o': request.algorithm = value; break;
    case 'O': header.os = parse_field<Os>("an operating system", value); break;
    case 'p': request.layout.position = parse_hex(flag, value); break;
    case 'q': pending.is_quiet = true; break;
    case 'r': request.keys_are_required = true; break;
    case 's': request.has_no_data = true; break;
    case 't': request.renews_time = true; break;
    case 'T':
      if (const Type type = parse_field<Type>("an image type", value); type != Type{}) {
        header.type = type;
      }
      break;
    case 'v': request.notes_each_file = true; break;
    case 'x': request.runs_in_place = true; break;
    default: break;  // -R matters only to the formats of boot ROMs
  }
}

Task choose_task(const Request& request, const Pending& pending) {
  const bool is_fit = pending.updates || !request.source.empty();
  if (pending.lists) {
    if (is_fit || request.data) throw UsageError("-l does not go with -d, -f or -F");
    return Task::list;
  }
  if (request.source == "auto" || request.source == "auto-conf") {
    if (!request.data) throw UsageError(fmt::format("-f {} needs -d FILE", request.source));
  } else if (is_fit && request.data) {
    throw UsageError("-d goes with -f auto, and not with a source or -F");
  }
  return is_fit ? Task::make_fit : Task::make_legacy;
}

Origin origin_of(std::string_view source) {
  if (source == "auto") return Origin::automatic;
  if (source == "auto-conf") return Origin::automatic_with_signed_configurations;
  return source.empty() ? Origin::image : Origin::source;
}

// The MIPS kernel's build passes its 32-bit addresses with the sign extended.
uint64_t without_sign_extension(uint64_t address, Architecture architecture) {
  const bool is_mips = architecture == kMips || architecture == kMips64;
  return is_mips && address >= 0xffffffff80000000 ? address & UINT32_MAX : address;
}

}  // namespace

Flags parse_flags(int argc, char** argv) {
  Request request{.header = {.architecture = kPowerPc, .compression = Compression::gzip}};
  Pending pending;
  const std::vector<option> table = long_flags();
  for (int flag = 0; (flag = getopt_long(argc, argv, kFlags, table.data(), nullptr)) >= 0;) {
    if (flag == 'h') return {Task::print_text, kHelp};
    if (flag == 'V')
      return {Task::print_text, "mkimage version 2023.01 (piggy " PIGGY_VERSION ")\n"};
    if (flag == 'T' && std::string_view(optarg) == "list")
      return {Task::print_text, list_of_types()};
    if (flag == ':') throw UsageError(fmt::format("{} needs a value", argv[optind - 1]));
    if (flag == '?') {
      throw Unsupported(fmt::format("{} is not a flag of mkimage 2023.01",
                                    optopt != 0 ? fmt::format("-{:c}", optopt) : argv[optind - 1]),
                        "see --help");
    }
    take_flag(static_cast<char>(flag), optarg, request, pending);
  }
  if (optind == argc) throw UsageError("the name of the image is missing", "see --help");
  request.image = argv[optind];
  request.origin = origin_of(request.source);

  Header& header = request.header;
  header.entry = pending.entry.value_or(header.load + (request.runs_in_place ? kHeaderSize : 0));
  header.load = without_sign_extension(header.load, header.architecture);
  header.entry = without_sign_extension(header.entry, header.architecture);
  return {.task = choose_task(request, pending), .is_quiet = pending.is_quiet, .request = request};
}

}  // namespace piggy::cli::mkimage
