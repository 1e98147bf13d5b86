// piggy info: what is inside a file, as a tree.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/common_options.h"
#include "cli/part_facts.h"
#include "cli/products.h"
#include "job/nest/info.h"

namespace piggy::cli {
namespace {

using image::Part;
using image::Role;

std::string_view name_of(Role role) {
  switch (role) {
    case Role::content: return "content";
    case Role::ramdisk: return "ramdisk";
    case Role::device_tree: return "device_tree";
    case Role::appended_dtb: return "appended_dtb";
    case Role::other: return "other";
    case Role::trailer: break;
  }
  return "trailer";
}

struct Branch {
  std::string before_title;
  std::string before_rest;
};

// `is_unpacked`: the part is what a stream unpacks to, and has no offset in the file.
Json show(const Part& part, const Branch& branch, bool is_unpacked, std::string& text) {
  PartFacts facts = facts_of(part);
  const bool is_start = is_unpacked && part.bytes.origin() == 0;
  const std::string offset =
      is_start ? "" : fmt::format("{}{:#x}", is_unpacked ? "+" : "", part.bytes.origin());
  text += fmt::format("{:>10} {:>13}  {}{}\n", offset, with_commas(part.bytes.size()),
                      branch.before_title, printable(facts.title));
  for (const std::string& line : facts.lines) {
    text += fmt::format("{:26}{}{}{}\n", "", branch.before_rest,
                        part.children.empty() ? "  " : "│ ", printable(line));
  }

  Json::List children;
  for (const Part& child : part.children) {
    const bool is_last = &child == &part.children.back();
    const bool leaves_file = part.as<image::StreamFacts>() != nullptr && !child.is_follower();
    children.push_back(show(child,
                            {branch.before_rest + (is_last ? "└─ " : "├─ "),
                             branch.before_rest + (is_last ? "   " : "│  ")},
                            is_unpacked || leaves_file, text));
  }
  Json::Fields fields = {{"kind", facts.kind},
                         {"role", name_of(part.role)},
                         {"offset", part.bytes.origin()},
                         {"in_file", !is_unpacked},
                         {"size", part.bytes.size()}};
  fields.insert(fields.end(), facts.fields.begin(), facts.fields.end());
  fields.emplace_back("parts", std::move(children));
  return fields;
}

std::string heading() { return fmt::format("{:>10} {:>13}\n", "offset", "bytes"); }

// One line, with what tells this image from the others in a dump.
std::string title_of(const image::Find& find, const PartFacts& facts) {
  std::string title = facts.title;
  if (const auto* header = find.part.as<image::uimage::Header>())
    title += fmt::format(", {}", image::uimage::name_of(header->type).word);
  if (find.part.as<image::StreamFacts>() != nullptr)
    title += ": " + content_facts(find.content).title;
  if (!find.release.empty()) title += ", Linux " + find.release;
  const auto trees = std::ranges::count(find.part.children, Role::appended_dtb, &Part::role);
  if (trees != 0) title += fmt::format(", {} appended tree{}", trees, trees == 1 ? "" : "s");
  if (find.part.is_open_ended) title += ", may end sooner";
  if (find.fault) title += ", DAMAGED: " + find.fault->message;
  return title;
}

Report report_scan(const job::InputFile& input, const std::vector<image::Find>& finds) {
  std::string text = finds.empty() ? "" : heading();
  Json::List images;
  for (const image::Find& find : finds) {
    const PartFacts facts = facts_of(find.part);
    const ByteView bytes = find.part.with_followers();
    const std::string title = title_of(find, facts);
    // What could not be read was given all the rest of the file.
    const bool has_size = !find.part.damage;
    text += fmt::format("{:>#10x} {:>13}  {}\n", bytes.origin(),
                        has_size ? with_commas(bytes.size()) : "?", printable(title));
    const bool is_stream = find.part.as<image::StreamFacts>() != nullptr;
    Json::Fields fields = {{"kind", facts.kind},
                           {"offset", bytes.origin()},
                           {"size", has_size ? Json(bytes.size()) : Json()},
                           {"title", title},
                           {"content", is_stream ? Json(content_facts(find.content).kind) : Json()},
                           {"damage", find.fault ? Json(find.fault->message) : Json()}};
    for (const auto& field : facts.fields) {
      if (field.first != "damage") fields.push_back(field);
    }
    images.emplace_back(std::move(fields));
  }
  return {text, {{"path", input.path()}, {"size", input.whole_file().size()}, {"images", images}}};
}

Report run_info(CommandLine& line, Diagnostics& diagnostics) {
  job::InfoRequest request;
  bool scans = false;
  line.read(
      joined({{input_operand("FILE", as_input(request.input),
                             "A kernel, uImage, FIT, Android image, DTB, ELF or compressed file"),
               trusted_key_option(request.key),
               {.name = "--scan",
                .field = as_flag(scans),
                .help = "List the images at any offset, as in a flash dump",
                .excludes_previous = true}},
              part_options(request.input)}));
  if (scans)
    return report_scan(request.input,
                       job::scan(request.input, line.workers().threads, diagnostics));

  const job::InfoResult result = job::inspect(request, diagnostics);
  Report report{heading()};
  report.fields = {{"path", request.input.path()},
                   {"size", request.input.whole_file().size()},
                   {"tree", show(result.root, {}, false, report.text)}};
  report_signatures(result.signatures, report);
  return report;
}

}  // namespace

Command info_command() {
  return {"info", "Show what is inside an image, and verify its checksums", "piggy info uImage",
          run_info};
}

}  // namespace piggy::cli
