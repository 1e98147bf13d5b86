#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "link/map/html.h"
#include "link/map/map.h"
#include "link/map/overlay_tables.h"
#include "link/map/region_use.h"

namespace piggy::link {
namespace {

constexpr size_t kMostInputs = 100;

constexpr std::string_view kStyle = R"(
:root { color-scheme: light dark; --faint: #7a7f88; --bad: #d6302b }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 960px; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.4em; overflow-wrap: anywhere } h2 { font-size: 1.15em; margin-top: 1.8em }
table { border-collapse: collapse; width: 100% }
th { text-align: left; font-weight: 500; color: var(--faint) }
td, th { padding: 2px 12px 2px 0; border-bottom: 1px solid #8883; overflow-wrap: anywhere }
td, summary, svg { font: 13px/1.6 ui-monospace, monospace }
.n { text-align: right; white-space: nowrap } meter { width: 100%; min-width: 12em }
summary { cursor: pointer; padding: 3px 0 } details table { margin: 0 0 1em 1em; width: 97% }
:target { background: #fc03 } p { color: var(--faint) }
p span { padding: 1px 8px; border-radius: 3px; color: #111; background: var(--kind) }
.code { --kind: #9cc7f2 } .constants { --kind: #a9dfb4 } .data { --kind: #f7c98b }
.zeros { --kind: #d5d2e0 }
rect, path { fill: var(--kind) } text { fill: currentColor } a text { fill: #111 }
.stays { opacity: .18 } .copied { opacity: .65 } .end { text-anchor: end }
.gap, .address { fill: var(--faint) } .region { font-weight: 700 }
.title { font: 600 15px system-ui, sans-serif }
.window { fill: none; stroke: var(--faint); stroke-dasharray: 4 3 }
.over { color: var(--bad); font-weight: 700 } .past { stroke: var(--bad); stroke-width: 2 }
)";

std::string regions_table(const Layout& layout) {
  if (layout.regions.empty()) return "";
  std::string html = R"(<table><tr><th>Region<th>Origin<th class="n">Size<th class="n">Used)"
                     R"(<th class="n">Of that, images<th class="n">Free<th>)";
  for (const auto& [region, used, images] : region_use(layout)) {
    html += fmt::format(
        "\n<tr><td>{}<td>{:#010x}{}{}{}{}<td><meter max=\"{}\" high=\"{}\" value=\"{}\"></meter>",
        escaped(region->name()), region->origin, number_cell(region->length), number_cell(used),
        number_cell(images),
        used <= region->length
            ? number_cell(region->length - used)
            : fmt::format(R"(<td class="n over">{} over)", with_commas(used - region->length)),
        region->length, region->length / 10 * 9, used);
  }
  return html + "</table>\n";
}

std::string overlays_part(const overlay::Summary& summary) {
  std::string html;
  for (const Table& table : overlay_tables(summary)) {
    html += fmt::format("<h2>{}</h2>\n<table>", table.title);
    const char* tag = "th";
    for (const std::vector<std::string>& row : table.rows) {
      html += "\n<tr>";
      for (size_t column = 0; column < row.size(); ++column) {
        html += fmt::format("<{}{}>{}", tag, table.sides[column] == '>' ? " class=\"n\"" : "",
                            escaped(row[column]));
      }
      tag = "td";
    }
    html += "</table>\n";
  }
  return html;
}

std::string inputs_table(const MapSubject& subject, const OutputSection& section) {
  const std::vector<InputSection>& all = subject.inputs.sections;
  std::vector<SectionId> ids = section.inputs;
  std::erase_if(ids, [&](SectionId id) { return all[id].size == 0; });
  std::stable_sort(ids.begin(), ids.end(),
                   [&](SectionId a, SectionId b) { return all[a].size > all[b].size; });
  std::string html = R"(<table><tr><th class="n">Bytes<th>Address<th>Input section<th>File)";
  for (size_t rank = 0; rank < std::min(ids.size(), kMostInputs); ++rank) {
    const InputSection& input = all[ids[rank]];
    html += fmt::format("\n<tr>{}<td class=\"n\">{:#010x}<td>{}<td>{}", number_cell(input.size),
                        subject.layout.inputs[ids[rank]].address, escaped(input.name),
                        escaped(to_string(subject.inputs.files[input.file])));
  }
  if (ids.size() > kMostInputs) {
    html += fmt::format("<tr><td><td colspan=\"3\">and {} smaller ones, which -Map lists",
                        with_commas(ids.size() - kMostInputs));
  }
  return html + "</table>";
}

std::string sections_list(const MapSubject& subject) {
  std::string html = "<h2>Sections, with their largest inputs</h2>\n";
  for (OutputId id = 0; id < subject.layout.sections.size(); ++id) {
    const OutputSection& section = subject.layout.sections[id];
    if (!section.takes_memory()) continue;
    // The anchor is inside, so that following a link to it opens the list.
    html += fmt::format(
        "<details><summary>{}, {} bytes at {:#010x}</summary><div id=\"section-{}\">{}</div>"
        "</details>\n",
        escaped(section.name), with_commas(section.size), section.address, id,
        inputs_table(subject, section));
  }
  return html;
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string html;
  for (const char letter : printable(text)) {
    const bool is_markup = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    html += is_markup ? fmt::format("&#{:d};", letter) : std::string(1, letter);
  }
  return html;
}

std::string number_cell(uint64_t number) {
  return fmt::format(R"(<td class="n">{}</td>)", with_commas(number));
}

const char* kind_of(const OutputSection& section) {
  if (!section.has_content()) return "zeros";
  if ((section.flags & elf::kSectionExecute) != 0) return "code";
  return (section.flags & elf::kSectionWrite) != 0 ? "data" : "constants";
}

std::string html_map(const MapSubject& subject) {
  return fmt::format(R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{0}: memory map</title><style>{1}</style>
<h1>{0}</h1>
{2}<h2>Memory</h2>
<p><span class="code">code</span> <span class="constants">constants</span>
<span class="data">data</span> <span class="zeros">not stored</span>
A strong ribbon marks a section that must be copied before use. Heights are not to scale.</p>
{3}{4}{5}{6}</html>
)",
                     escaped(subject.output), kStyle, regions_table(subject.layout),
                     draw_memory(subject.layout), overlays_part(subject.overlays),
                     totals_part(subject.inputs, subject.layout), sections_list(subject));
}

}  // namespace piggy::link
