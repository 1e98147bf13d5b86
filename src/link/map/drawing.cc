// Two columns of boxes in the order of their addresses, with a ribbon from where each section is
// stored to where it runs. Heights grow with the logarithm of the size, so that a vector table
// still shows beside a megabyte of code.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <span>

#include "base/text.h"
#include "link/map/html.h"
#include "link/map/region_use.h"

namespace piggy::link {
namespace {

constexpr int kAddressWidth = 95;
constexpr int kBoxWidth = 300;
constexpr int kRibbonWidth = 170;
constexpr int kLine = 22;
constexpr size_t kLongestLabel = 24;
constexpr size_t kLongestList = 17;
constexpr uint32_t kMostPadding = 15;

struct Box {
  int top = 0;
  int bottom = 0;
};

// A section as one of the columns shows it.
struct Extent {
  OutputId id = kNone;
  uint32_t start = 0;
  uint32_t size = 0;

  uint64_t end() const { return uint64_t{start} + size; }
};

Extent extent_of(OutputId id, const Layout& layout, bool is_load) {
  const OutputSection& section = layout.sections[id];
  if (is_load) return {id, section.load_address, section.is_loaded() ? section.stored_size : 0};
  return {id, section.address, section.takes_memory() ? section.size : 0};
}

std::vector<Extent> extents_in_order(const Layout& layout, bool is_load) {
  std::vector<Extent> extents;
  for (OutputId id = 0; id < layout.sections.size(); ++id) {
    if (const Extent each = extent_of(id, layout, is_load); each.size != 0) extents.push_back(each);
  }
  std::ranges::stable_sort(extents, {}, &Extent::start);
  return extents;
}

std::string shortened(const std::string& name, size_t longest) {
  return name.size() > longest ? name.substr(0, longest - 1) + "\u2026" : name;
}

class Column {
 public:
  Column(const Layout& layout, bool is_load)
      : layout_(layout),
        is_load_(is_load),
        left_(is_load ? kAddressWidth : kAddressWidth + kBoxWidth + kRibbonWidth),
        boxes_(layout.sections.size()),
        windows_(layout.sections.size()),
        others_(extents_in_order(layout, !is_load)) {
    for (const Window& window : layout.windows) {
      for (const OutputId member : window.members) windows_[member] = is_load ? nullptr : &window;
    }
    label("title", left_, is_load ? "Stored (load address)" : "Runs (run address)");
    const Window* last_window = nullptr;
    for (const auto& [id, start, size] : extents_in_order(layout, is_load)) {
      const Window* window = windows_[id];
      if (window != nullptr && std::exchange(last_window, window) == window) continue;
      const OutputSection& section = layout.sections[id];
      approach(start, is_load ? section.load_region : section.region);
      end_ = std::max(end_, uint64_t{start} + (window != nullptr ? window->size : size));
      window != nullptr ? draw(*window) : draw(id, 0);
    }
  }

  const std::string& svg() const { return svg_; }
  const Box& box(OutputId id) const { return boxes_[id]; }
  int height() const { return y_; }

 private:
  void label(std::string_view style, int x, const std::string& text) {
    svg_ += fmt::format(R"(<text class="{}" x="{}" y="{}">{}</text>)", style, x, y_ + 16, text);
    y_ += kLine;
  }

  // Names the region that starts here, or else the gap or the overlap before `address`.
  void approach(uint32_t address, uint32_t declared_region) {
    const Region* region = region_of(address, declared_region, layout_);
    if (std::exchange(region_, region) != region) {
      y_ += 8;
      label("region", left_, region != nullptr ? escaped(region->name()) : "in no region");
    } else if (end_ != 0 && address >= end_) {
      cross_gap(address);
    } else if (address < end_) {
      label("over", left_ + 8, fmt::format("{} overlap", human_size(end_ - address)));
    }
  }

  // What is free in this column may be taken in the other: flash by images, and RAM by variables.
  void cross_gap(uint32_t limit) {
    uint64_t at = end_;
    const auto skip_to = [&](uint64_t address) {
      if (address > at + kMostPadding)
        label("gap", left_ + 8, human_size(address - at) + " unused");
    };
    while (at < limit && next_other_ < others_.size() && others_[next_other_].start < limit) {
      const Extent& first = others_[next_other_];
      if (first.end() <= at) {
        ++next_other_;
        continue;
      }
      skip_to(first.start);
      const uint64_t start = std::max<uint64_t>(at, first.start);
      size_t count = 0;
      for (at = start; next_other_ + count < others_.size(); ++count) {
        const Extent& each = others_[next_other_ + count];
        if (each.start >= limit || each.start > at + kMostPadding) break;
        at = std::clamp<uint64_t>(each.end(), at, limit);
      }
      name_others(std::span(others_).subspan(next_other_, count), at - start);
      next_other_ += count - 1;  // the last may reach into the next gap
    }
    skip_to(limit);
  }

  void name_others(std::span<const Extent> others, uint64_t size) {
    std::string names;
    for (const Extent& each : others)
      names += (names.empty() ? "" : ", ") + layout_.sections[each.id].name;
    label("gap", left_ + 8,
          fmt::format("<title>{}</title>{} {} {}", escaped(names), human_size(size),
                      is_load_            ? "in use by"
                      : others.size() > 1 ? "images of"
                                          : "image of",
                      escaped(shortened(names, kLongestList))));
  }

  void draw(const Window& window) {
    const int top = y_ + 2;
    y_ += 2;
    label("gap", left_ + 8, fmt::format("window of {}, one at a time", human_size(window.size)));
    for (const OutputId member : window.members) draw(member, 6);
    y_ += 6;
    svg_ += fmt::format(R"(<rect class="window" x="{}" y="{}" width="{}" height="{}"/>)", left_,
                        top, kBoxWidth, y_ - top - 2);
  }

  void draw(OutputId id, int inset) {
    const OutputSection& section = layout_.sections[id];
    const Extent extent = extent_of(id, layout_, is_load_);
    const uint32_t size = extent.size;
    const int height = kLine + 3 * static_cast<int>(std::bit_width(size >> 6));
    const int text_y = y_ + 15;
    const bool is_over = region_ != nullptr && extent.end() > region_->origin + region_->length;
    const std::string name = shortened(section.name, kLongestLabel);
    svg_ += fmt::format(
        R"(<a href="#section-{}"><title>{}: {} bytes</title>)"
        R"(<rect class="{}{}" x="{}" y="{}" width="{}" height="{}" rx="3"/>)"
        R"(<text x="{}" y="{}">{}</text><text class="end" x="{}" y="{}">{}</text></a>)",
        id, escaped(section.name), with_commas(size), kind_of(section), is_over ? " past" : "",
        left_ + inset, y_, kBoxWidth - 2 * inset, height - 1, left_ + inset + 8, text_y,
        escaped(name), left_ + kBoxWidth - inset - 8, text_y, human_size(size));
    svg_ += fmt::format("<text class=\"address{}\" x=\"{}\" y=\"{}\">{:#010x}</text>\n",
                        is_load_ ? " end" : "", is_load_ ? left_ - 8 : left_ + kBoxWidth + 8,
                        text_y, extent.start);
    boxes_[id] = {y_, y_ + height - 1};
    y_ += height;
  }

  const Layout& layout_;
  bool is_load_;
  int left_;
  std::vector<Box> boxes_;
  std::vector<const Window*> windows_;
  std::vector<Extent> others_;  // of the other column
  size_t next_other_ = 0;
  const Region* region_ = nullptr;
  uint64_t end_ = 0;
  int y_ = 0;
  std::string svg_;
};

std::string ribbon(const OutputSection& section, Box from, Box to) {
  constexpr int kLeft = kAddressWidth + kBoxWidth;
  return fmt::format(
      "<path class=\"{0} {1}\" d=\"M{2} {5}C{3} {5} {3} {6} {4} {6}V{7}C{3} {7} {3} {8} {2} "
      "{8}Z\"/>\n",
      kind_of(section), section.address == section.load_address ? "stays" : "copied", kLeft,
      kLeft + kRibbonWidth / 2, kLeft + kRibbonWidth, from.top, to.top, to.bottom, from.bottom);
}

}  // namespace

std::string draw_memory(const Layout& layout) {
  const Column load(layout, true);
  const Column run(layout, false);
  std::string ribbons;
  for (OutputId id = 0; id < layout.sections.size(); ++id) {
    const OutputSection& section = layout.sections[id];
    if (section.is_loaded()) ribbons += ribbon(section, load.box(id), run.box(id));
  }
  return fmt::format("<svg viewBox=\"0 0 {} {}\" role=\"img\">\n{}{}{}</svg>\n",
                     2 * (kAddressWidth + kBoxWidth) + kRibbonWidth,
                     std::max(load.height(), run.height()) + 4, ribbons, load.svg(), run.svg());
}

}  // namespace piggy::link
