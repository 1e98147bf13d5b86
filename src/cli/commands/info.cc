// piggy info: what is inside a file, as a tree.
#include <fmt/core.h>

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

Report run_info(CommandLine& line, Diagnostics& diagnostics) {
  job::InfoRequest request;
  line.read({input_operand("FILE", as_input(request.input),
                           "A kernel, uImage, FIT, device tree, ELF or compressed file"),
             trusted_key_option(request.key)});

  const job::InfoResult result = job::inspect(request, diagnostics);
  Report report{fmt::format("{:>10} {:>13}\n", "offset", "bytes")};
  report.fields = {{"path", request.input.path()},
                   {"size", request.input.bytes().size()},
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
