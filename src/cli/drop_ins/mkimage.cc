#include "cli/drop_ins/mkimage.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <ctime>

#include "base/destination.h"
#include "cli/terminal.h"
#include "cli/uimage_step.h"
#include "image/nest/identify.h"

namespace piggy::cli {
namespace mkimage {
namespace {

using namespace image::uimage;

void refuse_boot_rom_format(Type type) {
  if (is_legacy(type)) return;
  throw Error(fmt::format("-T {} ({}) is not supported: piggy makes no format of a boot ROM",
                          name_of(type).word, name_of(type).title),
              "use U-Boot's mkimage for this image");
}

std::vector<std::string> data_paths(const Request& request) {
  if (!request.data) throw UsageError("the data is missing", "give it with -d FILE");
  if (!has_size_list(request.header.type)) return {*request.data};
  std::vector<std::string> paths(1);
  for (const char letter : *request.data) {
    if (letter == ':') {
      paths.emplace_back();
    } else {
      paths.back() += letter;
    }
  }
  return paths;
}

// Code that runs in place is linked behind a gap of 0xff, which the header fills.
ByteView after_room_for_header(ByteView data) {
  if (data.size() <= kHeaderSize ||
      std::count(data.begin(), data.begin() + kHeaderSize, 0xff) != kHeaderSize) {
    throw Error("with -x the data must start with 64 bytes of 0xff, to make room for the header",
                "put them in front, or leave out -x");
  }
  return data.from(kHeaderSize);
}

Bytes make_legacy(const Request& request, Diagnostics& diagnostics) {
  refuse_boot_rom_format(request.header.type);
  Header header = request.header;
  header.time = fixed_time().value_or(std::time(nullptr));
  if (request.has_no_data) {
    if (has_size_list(header.type)) throw UsageError("-s does not go with -T multi or script");
    return make_header(header, {});
  }

  std::vector<FileContent> files;
  std::vector<ByteView> parts;
  for (const std::string& path : data_paths(request)) {
    if (request.is_verbose) diagnostics.note("adding " + path);
    const ByteView data = files.emplace_back(read_file(path)).bytes();
    if (data.empty()) throw Error(path + ": the file is empty");
    parts.push_back(
        request.runs_in_place ? within(path, [&] { return after_room_for_header(data); }) : data);
  }
  header = with_payloads_addresses(header, parts[0]);
  Header as_it_runs = header;
  if (request.runs_in_place) as_it_runs.load += kHeaderSize;
  const Payload payload = glance_at(parts[0], header.type);
  review(as_it_runs, payload, diagnostics);
  review_further_parts(header, payload, parts, diagnostics);
  return make(header, parts);
}

std::string list(ByteView input) {
  if (image::identify(input) == image::Kind::device_tree) {
    return listing_of(image::fit::read_with_data(input));
  }
  if (image::identify(input) != image::Kind::uimage && !has_sound_header(input)) {
    throw Error(fmt::format("this is not a uImage or a FIT; it is {}", image::describe(input)),
                "piggy info reads more kinds of file");
  }
  return listing_of(parse(input));
}

std::string run(const Request& request, Diagnostics& diagnostics) {
  if (request.job == Job::print_text) return request.text;
  if (request.job == Job::list) {
    refuse_boot_rom_format(request.header.type);
    const FileContent file = read_file(request.image);
    const std::string text = within(request.image, [&] { return list(file.bytes()); });
    return request.is_quiet ? "" : text;
  }
  if (request.job != Job::make_legacy) return make_fit(request, diagnostics);
  const Bytes uimage = make_legacy(request, diagnostics);
  if (!request.has_no_data) require_separate({{request.image}}, data_paths(request));
  write_file(request.image, uimage);
  return listing_of(parse_unverified(uimage));
}

// The library's advice names piggy's own options.
Diagnostic in_own_flags(Diagnostic diagnostic) {
  constexpr std::pair<std::string_view, std::string_view> kFlags[] = {
      {"--load", "-a"}, {"--entry", "-e"}, {"--compression", "-C"},
      {"--arch", "-A"}, {"--os", "-O"},    {"--type", "-T"}};
  for (const auto& [piggys, own] : kFlags) {
    const size_t at = diagnostic.help.find(piggys);
    if (at != std::string::npos) diagnostic.help.replace(at, piggys.size(), own);
  }
  return diagnostic;
}

}  // namespace
}  // namespace mkimage

int run_mkimage(int argc, char** argv) {
  Diagnostics diagnostics;
  try {
    const mkimage::Request request = mkimage::parse_request(argc, argv);
    const bool is_taken = request.job != mkimage::Job::list && is_standard_output(request.image);
    std::FILE* destination = is_taken ? stderr : stdout;
    const std::string text = mkimage::run(request, diagnostics);
    if (std::fputs(text.c_str(), destination) < 0 || std::fflush(destination) != 0) {
      throw Error(fmt::format("cannot write the listing: {}", std::strerror(errno)));
    }
  } catch (const Error& error) {
    diagnostics.add(error.diagnostic());
  } catch (const std::exception& error) {
    diagnostics.add({Severity::error, error.what()});
  }
  for (const Diagnostic& diagnostic : diagnostics.all()) print(mkimage::in_own_flags(diagnostic));
  return diagnostics.has_errors() ? 1 : 0;
}

}  // namespace piggy::cli
