#include <fmt/core.h>

#include <span>

#include "base/text.h"
#include "link/map/html.h"
#include "link/map/totals.h"

namespace piggy::link {
namespace {

// The others are folded away.
constexpr size_t kMostFilesInView = 50;

class TotalsPage {
 public:
  explicit TotalsPage(const Totals& totals) : totals_(totals) {}

  std::string html() const {
    const size_t count = totals_.files.size(), in_view = std::min(count, kMostFilesInView);
    const std::string smaller = fmt::format("smaller files: {}", with_commas(count - in_view));
    Sizes all = sum_from(0);
    all += totals_.padding;
    all += totals_.windows;

    std::string html = "<h2>Libraries and objects</h2>\n" + headings("File") + files(0, in_view);
    if (in_view < count) html += row(link_to("smaller-files", smaller), sum_from(in_view));
    if (totals_.padding.sum() != 0) html += row("padding, and the script's own", totals_.padding);
    if (has_windows()) html += row("overlay windows", totals_.windows);
    html += row("<b>Total</b>", all) + "</table>\n";

    if (in_view < count) {
      html += folded("smaller-files", smaller, headings("File") + files(in_view, count));
    }
    for (size_t rank = 0; rank < count; ++rank) html += members(rank);
    return html;
  }

 private:
  static std::string link_to(std::string_view id, std::string_view html) {
    return fmt::format("<a href=\"#{}\">{}</a>", id, html);
  }

  // The anchor is inside, so that following a link to it opens the list.
  static std::string folded(std::string_view id, std::string_view title, std::string_view table) {
    return fmt::format("<details><summary>{}</summary><div id=\"{}\">{}</table></div></details>\n",
                       title, id, table);
  }

  static std::string library_id(size_t rank) { return fmt::format("library-{}", rank); }

  bool has_windows() const { return totals_.windows.ram != 0; }

  Sizes sum_from(size_t rank) const {
    Sizes sum;
    for (const Contributor& file : std::span(totals_.files).subspan(rank)) sum += file.sizes;
    return sum;
  }

  std::string headings(std::string_view first) const {
    std::string html = fmt::format("<table><tr><th>{}", first);
    for (const char* name : {"Code", "Constants", "Data", "Zeros", "Flash", "RAM"}) {
      html += fmt::format(R"(<th class="n">{})", name);
    }
    return has_windows() ? html + R"(<th class="n">In overlays)" : html;
  }

  std::string row(std::string_view name_html, const Sizes& sizes) const {
    std::string html = fmt::format("\n<tr><td>{}", name_html);
    for (const uint64_t bytes :
         {sizes.code, sizes.constants, sizes.data, sizes.zeros, sizes.flash, sizes.ram}) {
      html += number_cell(bytes);
    }
    return has_windows() ? html + number_cell(sizes.overlaid) : html;
  }

  std::string files(size_t first, size_t end) const {
    std::string html;
    for (size_t rank = first; rank < end; ++rank) {
      const Contributor& file = totals_.files[rank];
      const std::string name = escaped(file.name);
      html += row(file.members.empty() ? name : link_to(library_id(rank), name), file.sizes);
    }
    return html;
  }

  std::string members(size_t rank) const {
    const Contributor& library = totals_.files[rank];
    if (library.members.empty()) return "";
    std::string table = headings("Member");
    for (const Contributor& member : library.members) {
      table += row(escaped(member.name), member.sizes);
    }
    return folded(library_id(rank), "members of " + escaped(library.name), table);
  }

  const Totals& totals_;
};

}  // namespace

std::string totals_part(const Inputs& inputs, const Layout& layout) {
  return TotalsPage(totals_by_file(inputs, layout)).html();
}

}  // namespace piggy::link
