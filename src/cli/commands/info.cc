// piggy info: what is inside a file, as a tree.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/fit_keys.h"
#include "cli/part_facts.h"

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

// Warns about what is well formed, and still will not boot.
void review(const Part& part, Diagnostics& diagnostics) {
  if (const auto* fit = part.as<image::fit::Fit>()) image::fit::review(*fit, diagnostics);
  const auto* zimage = part.as<image::ZImageFacts>();
  const Part* trailer = part.child(Role::trailer);
  if (zimage != nullptr && trailer != nullptr && trailer->bytes.find("/dts-v1/")) {
    diagnostics.warn("the source of a device tree is appended to the zImage, not a DTB",
                     "compile it with dtc -O dtb, and append that");
  }
  if (zimage != nullptr && part.child(Role::appended_dtb) != nullptr &&
      zimage->finds_own_address.has_value() && !zimage->reads_appended_dtb) {
    diagnostics.warn("a device tree is appended, but the zImage's stub does not look for one",
                     "give it with piggy repack --dtb");
  }
  for (const Part& child : part.children) review(child, diagnostics);
}

Report run_info(const Arguments& arguments, Diagnostics& diagnostics) {
  const Part root = open_operand(arguments);
  for (Diagnostic& fault : image::faults_of(root)) {
    fault.message.insert(0, arguments.text("FILE") + ": ");
    diagnostics.add(std::move(fault));
  }
  review(root, diagnostics);

  Report report{fmt::format("{:>10} {:>13}\n", "offset", "bytes")};
  report.fields = {{"path", arguments.text("FILE")},
                   {"size", arguments.file("FILE").size()},
                   {"tree", show(root, {}, false, report.text)}};
  verify_signatures(root, arguments, report, diagnostics);
  return report;
}

}  // namespace

Command info_command() {
  return {"info",
          "Show what is inside an image, and verify its checksums",
          "piggy info uImage",
          {input_operand("FILE", "A kernel, uImage, FIT, device tree, ELF or compressed file"),
           trusted_key_option()},
          run_info};
}

}  // namespace piggy::cli
