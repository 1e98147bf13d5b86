#include "link/map/traces.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <unordered_set>

#include "base/text.h"

namespace piggy::link {
namespace {

std::string escaped_for_make(const std::string& path) {
  std::string text;
  for (const char letter : path) {
    if (letter == ' ' || letter == '#' || letter == ':') text += '\\';
    if (letter == '$') text += '$';
    text += letter;
  }
  return text;
}

}  // namespace

std::vector<std::string> files_read(const MapSubject& subject) {
  std::vector<std::string> paths;
  std::unordered_set<std::string_view> seen;
  for (const auto& source : subject.placement.script->sources) {
    // The default script and --defsym are sources too.
    std::error_code missing;
    const bool is_file = std::filesystem::is_regular_file(source->name, missing);
    if (is_file && seen.insert(source->name).second) paths.push_back(source->name);
  }
  for (const std::string& path : subject.inputs.paths) {
    if (seen.insert(path).second) paths.push_back(path);
  }
  return paths;
}

std::string trace_files(const MapSubject& subject) {
  std::string text;
  for (FileId id = 0; id < subject.inputs.synthetic_file(); ++id) {
    text += printable(to_string(subject.inputs.files[id])) + '\n';
  }
  return text;
}

std::string trace_symbol(const MapSubject& subject, const std::string& name) {
  const SymbolId id = subject.symbols.find(name);
  std::string text;
  for (FileId each = 0; each < subject.inputs.files.size(); ++each) {
    const ObjectFile& file = subject.inputs.files[each];
    const auto add = [&](std::string_view what) {
      text += fmt::format("{}: {} {}\n", printable(to_string(file)), what, printable(name));
    };
    for (uint32_t global = 0; global < file.globals.size(); ++global) {
      if (file.globals[global] != id) continue;
      const bool wants = file.symbols[file.first_global + global].section == elf::kUndefinedIndex;
      add(wants ? "reference to" : "definition of");
    }
    if (std::ranges::count(subject.redirections.symbols_of(each), id) != 0) add("reference to");
  }
  return text;
}

std::string collected_sections(const MapSubject& subject) {
  std::string text;
  for (const InputSection& section : subject.inputs.sections) {
    if (section.fate != Fate::collected || section.size == 0) continue;
    text += fmt::format("removing unused section '{}' in file '{}'\n", printable(section.name),
                        printable(to_string(subject.inputs.files[section.file])));
  }
  return text;
}

std::string folded_sections(const MapSubject& subject) {
  const Inputs& inputs = subject.inputs;
  std::string text;
  for (SectionId id = 0; id < inputs.folded_into.size(); ++id) {
    if (inputs.folded_into[id] == id) continue;
    text +=
        printable(fmt::format("folding {} into {}, {} bytes", describe(inputs, id),
                              describe(inputs, inputs.folded_into[id]), inputs.sections[id].size)) +
        '\n';
  }
  return text;
}

std::string make_rule(const MapSubject& subject) {
  std::string rule = escaped_for_make(subject.output) + ':';
  std::string empty_rules;  // so that make goes on when an input has been removed
  for (const std::string& path : files_read(subject)) {
    rule += " \\\n  " + escaped_for_make(path);
    empty_rules += fmt::format("\n{}:\n", escaped_for_make(path));
  }
  return rule + '\n' + empty_rules;
}

}  // namespace piggy::link
