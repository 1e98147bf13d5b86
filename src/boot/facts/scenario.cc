#include "boot/facts/scenario.h"

#include <fmt/core.h>

#include <algorithm>

#include "boot/facts/command_line.h"
#include "image/fdt/device_tree.h"
#include "image/fdt/tree.h"

namespace piggy::boot {
namespace {

// One release for each way in which U-Boot has behaved since it began to look for overlaps.
constexpr Release kReleases[] = {kRefusesOverlaps, kBootmAlignsImage, kRemembersFiles,
                                 kAlignsFitsTree, kBoundsNoloadBuffer};

Bytes loaders_tree(const Subject& subject, const Bytes& given) {
  if (!given.empty() || !subject.container || subject.container->tree.bytes.empty()) return given;
  return image::checked_tree(subject.container->tree.bytes);
}

// With nothing changed on the way to the kernel.
Scenario untouched(const Subject& subject, const Loader& loader,
                   const std::vector<stub::Range>& ram, const Bytes& loaders) {
  Scenario scenario = {.loader = loader,
                       .tree_content = loaders.empty() ? 0 : image::content_size(loaders)};
  const Bytes tree =
      subject.appended_tree.empty() ? loaders : image::checked_tree(subject.appended_tree);
  if (!tree.empty() && stub::fdt::size_of_tree(tree.data()) != 0) {
    stub::read_board(stub::fdt::Tree(tree.data()), scenario.board);
    const image::fdt::Node root = image::fdt::read_outline(tree, 1);
    if (const image::fdt::Node* chosen = root.child_at_any_address("chosen")) {
      scenario.command_line = chosen->text("bootargs").value_or("");
    }
  }
  if (ram.empty()) scenario.ram = scenario.board.banks;
  for (const stub::Range& bank : ram) scenario.ram.add(bank, Banks::WhenFull::forget_highest);
  // Without a tree there are ATAGs, which only a loader writes.
  if (tree.empty()) scenario.board.banks = scenario.ram;
  return scenario;
}

// U-Boot writes the RAM that it has found, and its bootargs, into the tree or into ATAGs.
void fill_in(Scenario& scenario) {
  if (!scenario.board.is_crash_kernel) scenario.board.banks = scenario.ram;
  const std::optional<Environment>& environment = scenario.loader.environment;
  if (const auto bootargs = environment ? environment->text("bootargs") : std::nullopt) {
    scenario.command_line = *bootargs;
    scenario.board.has_mem_option = !memory_options(*bootargs).banks.empty();
  }
}

}  // namespace

std::vector<Scenario> scenarios_of(const Subject& subject, const Loader& loader,
                                   const std::vector<stub::Range>& ram, const Bytes& tree) {
  using Kind = Loader::Kind;
  const Bytes loaders = loaders_tree(subject, tree);
  Scenario plain = untouched(subject, loader, ram, loaders);
  if (loader.kind == Kind::plain) return {plain};

  const bool reaches_kernel = subject.appended_tree.empty() ||
                              (subject.stub && subject.stub->folds_atags && loaders.empty());
  Scenario u_boot = plain;
  u_boot.edits_tree = true;
  if (reaches_kernel) fill_in(u_boot);

  std::vector<Scenario> all;
  // Only U-Boot opens a container, and a tree without memory is meant to be filled in.
  if (loader.kind == Kind::unknown && !subject.container) {
    if (plain.board.banks.empty()) plain.board.banks = u_boot.board.banks;
    // That booti aligns an Image, and other loaders do not, has a warning of its own.
    if (subject.is_arm64) plain.u_boot = kBoundsNoloadBuffer;
    all.push_back(plain);
  }
  for (const Release release : kReleases) {
    all.emplace_back(u_boot).u_boot = loader.release.value_or(release);
    if (loader.release) break;
  }
  return all;
}

std::string describe(const std::vector<const Scenario*>& some, const std::vector<Scenario>& all) {
  std::vector<std::string> names;
  for (size_t first = 0, last = 0; first < some.size(); first = ++last) {
    if (!some[first]->edits_tree) {
      names.emplace_back("a loader that passes the DTB on as it is");
      continue;
    }
    while (last + 1 < some.size() && some[last + 1] == some[last] + 1) ++last;
    std::string name = "U-Boot";
    if (const auto from = some[first]->u_boot; from && from != kReleases[0]) {
      name += " from " + to_string(*from);
    }
    if (const auto next = some[last] == &all.back() ? std::nullopt : some[last][1].u_boot) {
      name += " before " + to_string(*next);
    }
    names.push_back(name);
  }
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : ", or ") + name;
  return text;
}

}  // namespace piggy::boot
