// Two columns of boxes in the order of their addresses, with a ribbon from where each section is
// stored to where it runs. Heights grow with the logarithm of the size, so that a vector table
// still shows beside a megabyte of code.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "base/text.h"
#include "link/map/html.h"

namespace piggy::link {
namespace {

constexpr int kAddressWidth = 95;
constexpr int kBoxWidth = 300;
constexpr int kRibbonWidth = 170;
constexpr int kLine = 22;
constexpr size_t kLongestLabel = 24;

struct Box {
  int top = 0;
  int bottom = 0;
};

class Column {
 public:
  Column(const Layout& layout, bool is_load)
      : layout_(layout),
        is_load_(is_load),
        left_(is_load ? kAddressWidth : kAddressWidth + kBoxWidth + kRibbonWidth),
        boxes_(layout.sections.size()),
        windows_(layout.sections.size()) {
    for (const Window& window : layout.windows) {
      for (const OutputId member : window.members) windows_[member] = is_load ? nullptr : &window;
    }
    label("title", left_, is_load ? "Stored (load address)" : "Runs (run address)");
    const Window* last_window = nullptr;
    for (const OutputId id : in_order()) {
      const Window* window = windows_[id];
      if (window != nullptr && std::exchange(last_window, window) == window) continue;
      const OutputSection& section = layout.sections[id];
      approach(address_of(section), is_load ? section.load_region : section.region);
      end_ = std::max(end_, uint64_t{address_of(section)} +
                                (window != nullptr ? window->size : size_of(section)));
      window != nullptr ? draw(*window) : draw(id, 0);
    }
  }

  const std::string& svg() const { return svg_; }
  const Box& box(OutputId id) const { return boxes_[id]; }
  int height() const { return y_; }

 private:
  uint32_t address_of(const OutputSection& section) const {
    return is_load_ ? section.load_address : section.address;
  }
  uint32_t size_of(const OutputSection& section) const {
    return is_load_ ? section.stored_size : section.size;
  }

  std::vector<OutputId> in_order() const {
    std::vector<OutputId> ids;
    for (OutputId id = 0; id < layout_.sections.size(); ++id) {
      const OutputSection& section = layout_.sections[id];
      if (is_load_ ? section.is_loaded() : section.takes_memory()) ids.push_back(id);
    }
    std::stable_sort(ids.begin(), ids.end(), [&](OutputId a, OutputId b) {
      return address_of(layout_.sections[a]) < address_of(layout_.sections[b]);
    });
    return ids;
  }

  void label(std::string_view style, int x, const std::string& text) {
    svg_ += fmt::format(R"(<text class="{}" x="{}" y="{}">{}</text>)", style, x, y_ + 16, text);
    y_ += kLine;
  }

  // Names the region that starts here, or else the gap or the overlap before `address`.
  void approach(uint32_t address, uint32_t declared_region) {
    const Region* region = declared_region != kNone ? &layout_.regions[declared_region] : nullptr;
    for (const Region& each : layout_.regions) {
      if (region == nullptr && address - each.origin < each.length) region = &each;
    }
    if (std::exchange(region_, region) != region) {
      y_ += 8;
      label("region", left_, region != nullptr ? escaped(region->name()) : "in no region");
    } else if (end_ != 0 && address > end_ + 15) {
      label("gap", left_ + 8, fmt::format("{} unused", human_size(address - end_)));
    } else if (address < end_) {
      label("over", left_ + 8, fmt::format("{} overlap", human_size(end_ - address)));
    }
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
    const uint32_t size = size_of(section);
    const int height = kLine + 3 * static_cast<int>(std::bit_width(size >> 6));
    const int text_y = y_ + 15;
    const bool is_over = region_ != nullptr &&
                         uint64_t{address_of(section)} + size > region_->origin + region_->length;
    const std::string name = section.name.size() > kLongestLabel
                                 ? section.name.substr(0, kLongestLabel - 1) + "\u2026"
                                 : section.name;
    svg_ += fmt::format(
        R"(<a href="#section-{}"><title>{}: {} bytes</title>)"
        R"(<rect class="{}{}" x="{}" y="{}" width="{}" height="{}" rx="3"/>)"
        R"(<text x="{}" y="{}">{}</text><text class="end" x="{}" y="{}">{}</text></a>)",
        id, escaped(section.name), with_commas(size), kind_of(section), is_over ? " past" : "",
        left_ + inset, y_, kBoxWidth - 2 * inset, height - 1, left_ + inset + 8, text_y,
        escaped(name), left_ + kBoxWidth - inset - 8, text_y, human_size(size));
    svg_ += fmt::format("<text class=\"address{}\" x=\"{}\" y=\"{}\">{:#010x}</text>\n",
                        is_load_ ? " end" : "", is_load_ ? left_ - 8 : left_ + kBoxWidth + 8,
                        text_y, address_of(section));
    boxes_[id] = {y_, y_ + height - 1};
    y_ += height;
  }

  const Layout& layout_;
  bool is_load_;
  int left_;
  std::vector<Box> boxes_;
  std::vector<const Window*> windows_;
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
