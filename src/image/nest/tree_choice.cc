#include "image/nest/tree_choice.h"

#include <fmt/core.h>

#include <algorithm>

namespace piggy::image {
namespace {

struct Candidate {
  const Part* part;
  size_t number;            // from 1, in the order that info shows
  const fit::Image* image;  // that is or holds it; null outside a FIT
  DeviceTreeFacts facts;    // empty if it cannot be read
};

using Candidates = std::vector<Candidate>;

void collect(const Part& part, const fit::Image* image, bool is_listed, Candidates& found) {
  if (part.role == Role::ramdisk || part.role == Role::other) return;
  if (part.kind == Kind::fit_image) image = part.as<fit::Image>();
  const auto* facts = innermost(part).as<DeviceTreeFacts>();
  if (!is_listed && (facts != nullptr || part.role == Role::device_tree)) {
    found.push_back(
        {&part, found.size() + 1, image, facts != nullptr ? *facts : DeviceTreeFacts{}});
    is_listed = true;
  }
  for (const Part& child : part.children) {
    collect(child, image, is_listed && !child.is_follower(), found);
  }
}

template <class Test>
Candidates those(Candidates candidates, const Test& test) {
  std::erase_if(candidates, [&](const Candidate& each) { return !test(each); });
  return candidates;
}

std::string board_of(const DeviceTreeFacts& facts) {
  std::string words = facts.model.empty() ? "" : fmt::format("\"{}\"", facts.model);
  if (!facts.compatible.empty()) {
    words += words.empty() ? facts.compatible : fmt::format(" ({})", facts.compatible);
  }
  if (facts.is_overlay) return words.empty() ? "an overlay" : "an overlay for " + words;
  return words.empty() ? "a board with no name" : words;
}

[[noreturn]] void ask(const std::string& message, const Candidates& candidates) {
  std::vector<std::string> lines;
  for (const Candidate& each : candidates) {
    const std::string place = each.image == nullptr ? ""
                              : each.part->is_follower()
                                  ? fmt::format(", appended to the image \"{}\"", each.image->name)
                                  : fmt::format(", the image \"{}\"", each.image->name);
    lines.push_back(fmt::format("{}: {}{}", each.number, board_of(each.facts), place));
  }
  const bool has_names = std::ranges::any_of(candidates, &Candidate::image);
  throw UsageError(
      message,
      lines.empty() ? "it has no device tree at all"
      : has_names
          ? "choose one with --which-dtb and its number or its image's name, or with --config"
          : "choose one with --which-dtb and its number",
      lines);
}

const Candidate& named(const Candidates& candidates, const std::string& which) {
  const auto by_name = std::ranges::find_if(candidates, [&](const Candidate& each) {
    return each.image != nullptr && each.image->name == which;
  });
  if (by_name != candidates.end()) return *by_name;
  for (const Candidate& each : candidates) {
    if (std::to_string(each.number) == which) return each;
  }
  ask(fmt::format("there is no device tree \"{}\"", which), candidates);
}

// An overlay's root names the board that it is for, and says nothing of which overlay it is.
Candidates for_same_board(const Candidates& candidates, const DeviceTreeFacts& fresh) {
  if (fresh.is_overlay || (fresh.compatible.empty() && fresh.model.empty())) return {};
  const Candidates kin = those(candidates, [&](const Candidate& each) {
    return !each.facts.is_overlay && each.facts.compatible == fresh.compatible;
  });
  const Candidates same =
      those(kin, [&](const Candidate& each) { return each.facts.model == fresh.model; });
  return same.empty() && !fresh.compatible.empty() ? kin : same;
}

Candidates in_configuration(const Candidates& candidates, const Part& root,
                            const std::string& name) {
  const auto* fit = innermost(root).as<fit::Fit>();
  const fit::Configuration* configuration = fit != nullptr ? fit->configuration(name) : nullptr;
  if (configuration == nullptr) return candidates;
  const std::vector<std::string> names = configuration->images();
  return those(candidates, [&](const Candidate& each) {
    return each.image == nullptr || std::ranges::find(names, each.image->name) != names.end();
  });
}

std::optional<Candidate> choose(const Part& root, const DeviceTreeFacts& fresh,
                                const TreeChoice& choice) {
  Candidates all;
  collect(root, nullptr, false, all);
  const Candidates booted = in_configuration(all, root, choice.configuration);
  const Candidates& scope = choice.configuration.empty() ? all : booted;
  if (!choice.which.empty()) return named(scope, choice.which);
  if (scope.empty()) return std::nullopt;

  const Candidates same = for_same_board(scope, fresh);
  if (same.size() == 1) return same[0];
  if (same.size() > 1) {
    ask(fmt::format("{} of its device trees are for {}", same.size(), board_of(fresh)), same);
  }
  // With one tree to boot with, and no other board's beside it, there is nothing to choose from.
  const auto is_alike = [&](const Candidate& each) {
    return each.facts.is_overlay == fresh.is_overlay;
  };
  const Candidates alike = those(scope, is_alike);
  if (alike.size() == 1 && those(booted, is_alike).size() == 1 &&
      (!fresh.is_overlay || scope.size() == 1)) {
    return alike[0];
  }
  ask(fresh.is_overlay ? "the new tree is an overlay, and nothing shows which tree it replaces"
                       : fmt::format("none of its device trees is for {}", board_of(fresh)),
      scope);
}

}  // namespace

const Part* tree_to_replace(const Part& root, const DeviceTreeFacts& fresh,
                            const TreeChoice& choice, Diagnostics& diagnostics) {
  const std::optional<Candidate> old = choose(root, fresh, choice);
  if (!old) return nullptr;
  if (board_of(old->facts) != board_of(fresh)) {
    diagnostics.warn(fmt::format("the device tree for {} gives way to one for {}",
                                 board_of(old->facts), board_of(fresh)));
  }
  return old->part;
}

}  // namespace piggy::image
