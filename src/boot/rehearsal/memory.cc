#include "boot/rehearsal/memory.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace piggy::boot {

std::vector<Region> with_banks(const Region& region, const char* name, const Banks& banks) {
  std::vector<Region> evidence = {region};
  for (const Range& bank : banks) evidence.push_back({name, bank});
  return evidence;
}

bool holds(const Banks& banks, const Range& range) {
  const Range* bank = banks.containing(range.start);
  return bank != nullptr && range.end <= bank->end;
}

bool Memory::is_news(const std::string& victim, Knob knob) {
  return told_.emplace(victim, knob).second;
}

void Memory::check_bounds(const Region& region) {
  if (!is_ram(region.range) && is_news("RAM", region.knob)) {
    const bool starts_inside = ram().containing(region.range.start) != nullptr;
    report(region.is_assumed ? Severity::warning : Severity::error, region.knob,
           fmt::format("the {} {}", region.name,
                       starts_inside ? "runs past the end of RAM" : "is outside RAM"),
           with_banks(region, "RAM", ram()));
  }
}

void Memory::check_reservations(const Region& region) {
  // A tree may reserve the initrd's own place.
  const Range* reserved = board().reserved.overlapping(region.range);
  if (reserved != nullptr &&
      !(region.knob == Knob::initrd && reserved->start == region.range.start)) {
    report(Severity::warning, region.knob,
           fmt::format("the {} lies in memory that the device tree reserves", region.name),
           {region, {"reserved", *reserved}});
  }
}

void Memory::write(Region region) {
  if (region.range.empty()) return;
  check_bounds(region);
  check_reservations(region);
  for (Region& other : regions_) {
    const Knob knob = std::max(region.knob, other.knob);
    if (!other.range.overlaps(region.range) || !is_news(other.name, knob)) continue;
    other.is_overwritten = other.is_overwritten || !region.is_assumed;
    report(region.is_assumed ? Severity::warning : Severity::error, knob,
           fmt::format("the {} {} {} of the {}", region.name,
                       region.is_assumed ? "may overwrite" : "overwrites",
                       human_size(other.range.common_part(region.range).size()), other.name),
           {region, other});
    trace_.findings.back().topic = region.name + " over " + other.name;
  }
  regions_.push_back(std::move(region));
}

void Memory::keep(Region region) {
  if (region.range.empty()) return;
  if (!region.range.overlaps(flash_)) check_bounds(region);
  regions_.push_back(std::move(region));
}

void Memory::keep_in_flash(Region region) {
  flash_ = region.range;
  keep(std::move(region));
}

void Memory::release(std::string_view name) {
  std::erase_if(regions_, [&](const Region& region) { return region.name == name; });
}

const Region* Memory::find(std::string_view name) const {
  const auto found = std::ranges::find(regions_, name, &Region::name);
  return found != regions_.end() ? &*found : nullptr;
}

void Memory::report(Severity severity, Knob knob, std::string message,
                    const std::vector<Region>& evidence, std::string help) {
  Diagnostic diagnostic = {severity, std::move(message), {}, std::move(help)};
  for (const Region& region : evidence) {
    diagnostic.details.push_back(fmt::format("{}  {}", to_string(region.range), region.name));
  }
  std::string topic = diagnostic.message;
  trace_.findings.push_back({std::move(diagnostic), knob, std::move(topic)});
}

void Memory::end_stage(std::string name) {
  std::ranges::stable_sort(regions_, {}, [](const Region& region) { return region.range.start; });
  trace_.stages.push_back({std::move(name), regions_});
}

Trace Memory::finish(const Range& kernel) && {
  trace_.kernel = kernel;
  return std::move(trace_);
}

std::string to_string(const Range& range) {
  return fmt::format("{:#010x}-{:#010x}", range.start, range.end);
}

}  // namespace piggy::boot
