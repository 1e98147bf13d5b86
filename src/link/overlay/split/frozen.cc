#include "link/overlay/split/frozen.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/text.h"

namespace piggy::link::overlay {
namespace {

// What a script could not spell, or would take for a wildcard, becomes one that takes any letter.
std::string pattern_for(std::string_view name) {
  std::string pattern(name);
  std::ranges::replace_if(
      pattern,
      [](unsigned char each) {
        return std::isalnum(each) == 0 &&
               std::string_view("._-+$/").find(static_cast<char>(each)) == std::string_view::npos;
      },
      '?');
  return pattern;
}

class Freezer {
 public:
  Freezer(const Subject& subject, const Split& split, const Staying& staying)
      : subject_(subject), split_(split), staying_(staying), inputs_(subject.inputs()) {
    for (const InputSection& section : inputs_.sections) {
      if (section.is_live()) ++namesakes_[section.name];
    }
  }

  std::string text(const std::vector<SectionId>& leaving) && {
    const std::string& name = subject_.section.name;
    text_ = fmt::format(
        "/* {0} in {1} bytes of RAM. To keep this split, put it in the place of {0} in the "
        "script,\n"
        "   and link with --overlay-manager{2} in the place of --overlay-split. */\n",
        pattern_for(name), with_commas(subject_.options.overlays.split->size),
        split_.has_base ? " --overlay-base=" + pattern_for(name) : "");
    const PlacedSection& own = split_.placement.sections[subject_.section.placed];
    if (!leaving.empty()) write_leaving(leaving);
    write_staying(own);
    for (size_t index = subject_.placement.sections.size();
         index < split_.placement.sections.size(); ++index) {
      write_member(split_.placement.sections[index]);
    }
    return std::move(text_);
  }

 private:
  void write_attribute(std::string_view word, const std::optional<script::Expression>& value) {
    if (value) text_ += fmt::format(" {}({})", word, to_string(*value));
  }

  void write_end(const PlacedSection& placed) {
    const auto& regions = subject_.placement.script->regions;
    text_ += "}";
    if (placed.region < kOutsideRegions) text_ += " >" + regions[placed.region].name.text;
    if (placed.load_region != kNone) text_ += " AT>" + regions[placed.load_region].name.text;
    text_ += "\n";
  }

  // A file's path is left out where it can be: it may be a temporary one.
  void write_inputs(const InputList& list, std::string_view indent, bool gives_reasons = true) {
    for (const SectionId id : list.sections) {
      const InputSection& section = inputs_.sections[id];
      const ObjectFile& file = inputs_.files[section.file];
      if (!section.is_live() || section.file == inputs_.synthetic_file()) continue;
      std::string files = "*";
      if (namesakes_.at(section.name) > 1) {
        const std::string archive = std::filesystem::path(file.archive).filename();
        files = (archive.empty() ? ":" : "*" + pattern_for(archive) + ":") + pattern_for(file.name);
      }
      std::string line = fmt::format("{}({})", files, pattern_for(section.name));
      if (!written_.insert(line).second) continue;
      if (kept_.contains(id)) line = fmt::format("KEEP({})", line);
      if (const auto found = staying_.find(id);
          found != staying_.end() && section.is_code() && gives_reasons) {
        std::string why = printable(found->second.text);
        std::erase(why, '/');
        line += fmt::format("  /* {} */", why);
      }
      text_ += fmt::format("{}{}\n", indent, line);
    }
  }

  // Without regions, a section of its own would move what follows.
  void write_leaving(const std::vector<SectionId>& leaving) {
    const OutputSection& home = subject_.entry_output();
    const bool stands_alone =
        home.region < kOutsideRegions &&
        subject_.placement.sections[subject_.section.placed].load_region != kNone;
    text_ += stands_alone ? subject_.section.name + ".manager : {\n"
                          : fmt::format("/* Add these to {}:\n", pattern_for(home.name));
    write_inputs({nullptr, leaving}, "  ", stands_alone);
    if (stands_alone) return write_end({.region = home.region, .load_region = home.load_region});
    text_ += "*/\n";
  }

  void write_staying(const PlacedSection& placed) {
    subject_.placement.sections[subject_.section.placed].for_each_list([&](const InputList& list) {
      if (list.description != nullptr && list.description->keep)
        kept_.insert(list.sections.begin(), list.sections.end());
    });
    const script::OutputSection& statement = *placed.statement;
    text_ += statement.name + (statement.address ? " " + to_string(*statement.address) : "") + " :";
    write_attribute("AT", statement.load_address);
    write_attribute("ALIGN", statement.alignment);
    if (statement.align_with_input) text_ += " ALIGN_WITH_INPUT";
    write_attribute("SUBALIGN", statement.input_alignment);
    text_ += " {\n";
    for (const PlacedCommand& command : placed.commands) {
      if (const auto* list = std::get_if<InputList>(&command)) {
        write_inputs(*list, "  ");
      } else if (const auto* assignment = std::get_if<const script::Assignment*>(&command)) {
        text_ += fmt::format("  {};\n", to_string(**assignment));
      } else if (const auto* check = std::get_if<const script::Assertion*>(&command)) {
        text_ += fmt::format("  {};\n", to_string((*check)->check));
      } else if (const auto* data = std::get_if<const script::Data*>(&command)) {
        constexpr std::string_view kWords[] = {"BYTE", "SHORT", "LONG", "QUAD"};
        text_ += fmt::format("  {}({})\n", kWords[std::countr_zero((*data)->size)],
                             to_string((*data)->value));
      } else {
        text_ +=
            fmt::format("  FILL({});\n", to_string(std::get<const script::Fill*>(command)->value));
      }
    }
    write_end(placed);
  }

  void write_member(const PlacedSection& placed) {
    if (placed.is_first_member()) {
      const std::optional<script::Expression>& address = placed.overlay->address;
      text_ += "OVERLAY" + (address ? " " + to_string(*address) : "") + " :";
      write_attribute("AT", placed.overlay->load_address);
      write_attribute("SUBALIGN", placed.overlay->input_alignment);
      text_ += " {\n";
    }
    text_ += fmt::format("  {} {{\n", placed.name);
    placed.for_each_list([&](const InputList& list) { write_inputs(list, "    "); });
    text_ += "    . = ALIGN(4);\n  }\n";
    if (placed.is_last_member()) write_end(placed);
  }

  const Subject& subject_;
  const Split& split_;
  const Staying& staying_;
  const Inputs& inputs_;
  std::unordered_map<std::string_view, uint32_t> namesakes_;
  std::set<SectionId> kept_;
  std::set<std::string> written_;
  std::string text_;
};

}  // namespace

std::string frozen_script(const Subject& subject, const Split& split, const Staying& staying,
                          const std::vector<SectionId>& leaving) {
  return Freezer(subject, split, staying).text(leaving);
}

}  // namespace piggy::link::overlay
