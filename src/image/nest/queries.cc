// Questions about a tree of parts that open_nest() has made.
#include <fmt/core.h>

#include <algorithm>

#include "image/nest/nest.h"

namespace piggy::image {
namespace {

void collect_faults(const Part& part, const std::string& place, std::vector<Diagnostic>& faults) {
  const auto* image = part.as<fit::Image>();
  for (const Checksum& checksum : part.checksums) {
    // A vbmeta block's digest is wrong in any image that was changed and not signed again.
    if (checksum.verdict != Checksum::Verdict::bad || part.kind == Kind::android_section) continue;
    const std::string what =
        image != nullptr
            ? fmt::format("the FIT's image \"{}\"", image->name)
            : fmt::format("the {}'s {}", part.kind == Kind::uimage ? "uImage" : "zImage",
                          checksum.covers);
    faults.push_back({Severity::error,
                      fmt::format("{}{} fails its {} checksum", place, what, checksum.algorithm),
                      {},
                      "the file is damaged; copy or build it again"});
  }
  if (part.damage) {
    faults.push_back(*part.damage);
    faults.back().message.insert(0, place);
  }
  for (const Part& child : part.children) {
    const bool is_unpacked = part.as<StreamFacts>() != nullptr && child.role == Role::content;
    collect_faults(child, is_unpacked ? "in the unpacked data, " : place, faults);
  }
}

const fit::Configuration* configuration_in(const fit::Fit& fit, std::string_view name) {
  const fit::Configuration* configuration = fit.configuration(name);
  if (configuration != nullptr || name.empty()) return configuration;
  std::vector<std::string> names;
  for (const fit::Configuration& each : fit.configurations) names.push_back(each.name);
  throw UsageError(fmt::format("the FIT has no configuration \"{}\"", name),
                   names.empty() ? "it has none at all" : "name one of these", names);
}

// The image that has this role in the configuration. A FIT that has none gives its first.
const Part* image_in_fit(const Part& part, Role role, std::string_view configuration_name) {
  const fit::Configuration* configuration =
      configuration_in(*part.as<fit::Fit>(), configuration_name);
  if (configuration == nullptr) return part.child(role);
  std::string name = role == Role::ramdisk ? configuration->ramdisk : configuration->kernel;
  if (role == Role::device_tree) {
    name = configuration->device_trees.empty() ? "" : configuration->device_trees[0];
  }
  const auto found = std::ranges::find_if(part.children, [&](const Part& child) {
    return child.as<fit::Image>() != nullptr && child.as<fit::Image>()->name == name;
  });
  return found != part.children.end() ? &*found : nullptr;
}

const Part* inner(const Part& part, Role role, std::string_view configuration) {
  return part.as<fit::Fit>() != nullptr ? image_in_fit(part, role, configuration)
                                        : part.child(role);
}

}  // namespace

const Part* Part::child(Role wanted) const {
  const auto found = std::ranges::find(children, wanted, &Part::role);
  return found != children.end() ? &*found : nullptr;
}

ByteView Part::with_followers() const {
  if (children.empty() || !children.back().is_follower()) return bytes;
  return {bytes.data(), static_cast<size_t>(children.back().bytes.end() - bytes.begin()),
          bytes.origin()};
}

std::vector<Diagnostic> faults_of(const Part& part) {
  std::vector<Diagnostic> faults;
  collect_faults(part, "", faults);
  return faults;
}

void require_sound(const Part& part) {
  const std::vector<Diagnostic> faults = faults_of(part);
  if (!faults.empty()) throw Error(faults[0].message, faults[0].help, faults[0].details);
}

std::vector<const Part*> path_to_kernel(const Part& root, std::string_view configuration) {
  std::vector<const Part*> path = {&root};
  while (const Part* next = inner(*path.back(), Role::content, configuration)) path.push_back(next);
  const Kind last = path.back()->kind;
  const bool is_called_kernel = std::ranges::any_of(path, [](const Part* part) {
    return part->kind == Kind::zimage || part->kind == Kind::uimage || part->kind == Kind::fit ||
           part->kind == Kind::efi_zboot || part->kind == Kind::android_section;
  });
  if (last == Kind::arm_image || last == Kind::arm64_image || last == Kind::elf ||
      (last == Kind::unknown && is_called_kernel)) {
    return path;
  }
  return {};
}

const Part* companion(const std::vector<const Part*>& path, Role role,
                      std::string_view configuration) {
  // What lies nearer to the kernel has the last word.
  for (size_t index = path.size(); index-- != 0;) {
    const Part& part = *path[index];
    const Part* found = role == Role::device_tree ? part.child(Role::appended_dtb) : nullptr;
    if (found == nullptr) found = inner(part, role, configuration);
    if (found != nullptr && (found->kind != Kind::android_section || !found->bytes.empty()))
      return found;
  }
  return nullptr;
}

const Part& innermost(const Part& part) {
  const bool is_wrapping = part.kind == Kind::fit_image || part.kind == Kind::android_section ||
                           part.as<StreamFacts>() != nullptr;
  const Part* content = is_wrapping ? part.child(Role::content) : nullptr;
  return content != nullptr ? innermost(*content) : part;
}

}  // namespace piggy::image
