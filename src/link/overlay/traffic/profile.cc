#include "link/overlay/traffic/profile.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "base/text.h"

namespace piggy::link::overlay {
namespace {

// A line of QEMU's log is a basic block.
constexpr uint64_t kInstructionsPerLine = 5;

// Empty for a blank line, and for one of QEMU's that names no function.
std::string_view last_word(std::string_view line) {
  const auto is_space = [](char each) { return each == ' ' || each == '\t' || each == '\r'; };
  while (!line.empty() && is_space(line.back())) line.remove_suffix(1);
  size_t start = line.size();
  while (start != 0 && !is_space(line[start - 1])) --start;
  return line.ends_with(']') ? "" : line.substr(start);
}

// Its own code differs from build to build, and is no part of the program.
bool is_the_linkers(std::string_view name) {
  return name.ends_with("_veneer") || name.starts_with("_ZN5piggy") ||
         name == "_ovly_debug_event" ||
         ((name.starts_with("__") || name.starts_with("piggy_")) &&
          name.find("_overlay_") != std::string_view::npos);
}

// GCC's "f.constprop.0" may be plain "f" or "f.isra.0" in another build.
std::string_view stem_of(std::string_view name) { return name.substr(0, name.find('.', 1)); }

class FunctionNames {
 public:
  FunctionNames(const Graph& graph, const Inputs& inputs) {
    for (const ObjectFile& file : inputs.files) {
      for (uint32_t index = 1; index < file.symbols.size(); ++index) {
        const SymbolEntry& symbol = file.symbols[index];
        const std::string_view name = file.name_of(symbol);
        const FunctionId id = graph.at({file.section_of(index), value_of(symbol)});
        if (id == kNone || name.empty() || arm::is_mapping_symbol(name)) continue;
        exact_[name].push_back(id);
        by_stem_[stem_of(name)].push_back(id);
      }
    }
  }

  // Static functions of several files may have one name.
  std::span<const FunctionId> find(std::string_view name) const {
    if (const auto found = exact_.find(name); found != exact_.end()) return found->second;
    const auto found = by_stem_.find(stem_of(name));
    return found != by_stem_.end() ? found->second : std::span<const FunctionId>();
  }

 private:
  std::unordered_map<std::string_view, std::vector<FunctionId>> exact_, by_stem_;
};

// The one that calls `last` or is called by it, or else one of its file.
FunctionId nearest_to(FunctionId last, std::span<const FunctionId> namesakes, const Graph& graph,
                      const Inputs& inputs) {
  const Function& function = graph.functions[last];
  const auto closeness = [&](FunctionId id) {
    const bool is_next = std::ranges::count(function.callees, id) != 0 ||
                         std::ranges::count(graph.functions[id].callees, last) != 0;
    return std::pair(is_next, inputs.sections[graph.functions[id].section].file ==
                                  inputs.sections[function.section].file);
  };
  return std::ranges::max(namesakes, {}, closeness);
}

void report_unknown(const Profile& profile, const std::vector<std::span<const FunctionId>>& found,
                    bool has_steps, Diagnostics& diagnostics) {
  if (!has_steps) {
    return diagnostics.warn(
        fmt::format("{} names no function of this program, so it is not used", profile.path),
        "end each line with a function's name, as QEMU's -d exec,nochain does for an ELF file");
  }
  uint64_t names = 0, lines = 0, all_lines = 0;
  size_t commonest = 0;
  for (size_t name = 0; name < found.size(); ++name) {
    all_lines += profile.lines[name];
    if (!found[name].empty() || is_the_linkers(profile.names[name])) continue;
    if (names++ == 0 || profile.lines[name] > profile.lines[commonest]) commonest = name;
    lines += profile.lines[name];
  }
  if (names == 0) return;
  diagnostics.note(fmt::format("{}: skipped {} unknown {}, such as {}, on {} of {} lines",
                               profile.path, with_commas(names), names == 1 ? "name" : "names",
                               profile.names[commonest], with_commas(lines),
                               with_commas(all_lines)));
}

}  // namespace

Profile read_profile(const std::string& path, const FileReader& read) {
  const std::optional<FileContent> file = read(path);
  if (!file) throw Error(fmt::format("cannot find the profile {}", path));
  std::string_view text = file->bytes().text();
  if (text.substr(0, 4096).find('\0') != std::string_view::npos) {
    throw Error(fmt::format("the profile {} is not plain text", path),
                "unpack it if it is compressed, and save it as UTF-8 if it is UTF-16");
  }
  text = without_byte_order_mark(text);

  Profile profile{path};
  std::unordered_map<std::string_view, uint32_t> numbers;
  for (std::string_view last; !text.empty();) {
    const size_t end = std::min(text.find('\n'), text.size());
    const std::string_view name = last_word(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
    if (name.empty()) continue;
    if (name != last) {
      const auto [known, is_new] = numbers.try_emplace(name, profile.names.size());
      if (is_new) profile.names.emplace_back(name), profile.lines.push_back(0);
      profile.sequence.push_back(known->second);
      last = name;
    }
    ++profile.lines[profile.sequence.back()];
  }
  return profile;
}

std::vector<Run> runs_of(std::span<const Profile> profiles, const Graph& graph,
                         const Inputs& inputs, Diagnostics* diagnostics) {
  if (profiles.empty()) return {};
  const FunctionNames functions(graph, inputs);
  std::unordered_map<uint64_t, FunctionId> chosen;  // by the last function and the first namesake
  std::vector<Run> runs;
  for (const Profile& profile : profiles) {
    Run run;
    std::vector<std::span<const FunctionId>> found(profile.names.size());
    for (size_t name = 0; name < found.size(); ++name) {
      if (is_the_linkers(profile.names[name])) continue;
      found[name] = functions.find(profile.names[name]);
      run.instructions += profile.lines[name] * kInstructionsPerLine;
    }
    FunctionId last = kNone;
    for (const uint32_t name : profile.sequence) {
      if (found[name].empty()) continue;
      FunctionId id = found[name].front();
      if (found[name].size() > 1 && last != kNone) {
        const auto [known, is_new] = chosen.try_emplace(uint64_t{last} << 32 | id);
        if (is_new) known->second = nearest_to(last, found[name], graph, inputs);
        id = known->second;
      }
      if (id != last) run.steps.push_back(last = id);
    }
    if (diagnostics != nullptr) report_unknown(profile, found, !run.steps.empty(), *diagnostics);
    if (!run.steps.empty()) runs.push_back(std::move(run));
  }
  return runs;
}

}  // namespace piggy::link::overlay
