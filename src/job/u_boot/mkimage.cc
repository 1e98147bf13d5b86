#include "job/u_boot/mkimage.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/destination.h"
#include "job/u_boot/uimage.h"

namespace piggy::job::mkimage {
namespace {

namespace uimage = image::uimage;
using uimage::kHeaderSize;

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
  uimage::Header header = request.header;
  header.time = time_stamp();
  if (request.has_no_data) {
    if (has_size_list(header.type)) throw UsageError("-s does not go with -T multi or script");
    return make_header(header, {});
  }

  std::vector<FileContent> files;
  std::vector<ByteView> parts;
  for (const std::string& path : data_paths(request)) {
    if (request.notes_each_file) diagnostics.note("adding " + path);
    const ByteView data = files.emplace_back(read_file(path)).bytes();
    if (data.empty()) throw Error(path + ": the file is empty");
    parts.push_back(
        request.runs_in_place ? within(path, [&] { return after_room_for_header(data); }) : data);
  }
  header = with_payloads_addresses(header, parts[0]);
  uimage::Header as_it_runs = header;
  if (request.runs_in_place) as_it_runs.load += kHeaderSize;
  const uimage::Payload payload = glance_at(parts[0], header.type);
  review(as_it_runs, payload, diagnostics);
  review_further_parts(header, payload, parts, diagnostics);
  return make(header, parts);
}

}  // namespace

void refuse_boot_rom_format(uimage::Type type) {
  if (is_legacy(type)) return;
  throw Unsupported(fmt::format("-T {} ({}) is not supported: piggy makes no format of a boot ROM",
                                name_of(type).word, name_of(type).title),
                    "use U-Boot's mkimage for this image");
}

Bytes write_legacy(const Request& request, Diagnostics& diagnostics) {
  Bytes made = make_legacy(request, diagnostics);
  if (!request.has_no_data) require_separate({{request.image}}, data_paths(request));
  write_file(request.image, made);
  return made;
}

}  // namespace piggy::job::mkimage
