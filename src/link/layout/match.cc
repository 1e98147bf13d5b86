// A script has hundreds of patterns and a link can have a million sections, so the patterns are
// kept in a tree by their literal prefix. A name walks down it, and meets only those that can
// match.
#include "link/layout/match.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace piggy::link {
namespace {

using script::FilePattern;

struct Rule {
  const script::OutputSection* output;
  const script::InputSections* description;
  uint32_t pattern;
  const script::SectionPattern* section;  // none if the description takes every section
  bool disabled = false;
  // Sections come a file at a time, so the last answer is nearly always the next.
  FileId last_file = kNone;
  bool takes_last_file = false;
};

class PrefixTree {
 public:
  void add(std::string_view prefix, uint32_t rule) {
    uint32_t node = 0;
    for (const char c : prefix) {
      const size_t edge = nodes_[node].letters.find(c);
      if (edge != std::string::npos) {
        node = nodes_[node].children[edge];
        continue;
      }
      nodes_[node].letters.push_back(c);
      nodes_[node].children.push_back(nodes_.size());
      node = nodes_.size();
      nodes_.emplace_back();
    }
    nodes_[node].rules.push_back(rule);
  }

  template <class Visit>
  void for_each_prefix_of(std::string_view name, Visit visit) const {
    const Node* node = nodes_.data();
    for (size_t depth = 0;; ++depth) {
      for (const uint32_t rule : node->rules) visit(rule);
      if (depth == name.size()) return;
      const auto edge = std::find(node->letters.begin(), node->letters.end(), name[depth]);
      if (edge == node->letters.end()) return;
      node = &nodes_[node->children[edge - node->letters.begin()]];
    }
  }

 private:
  struct Node {
    std::string letters;
    std::vector<uint32_t> children;
    std::vector<uint32_t> rules;
  };

  std::vector<Node> nodes_ = std::vector<Node>(1);
};

bool matches_archive_and_member(const FilePattern& pattern, const ObjectFile& file) {
  if (!pattern.file.text().empty() && !pattern.file.matches(file.name)) return false;
  if (!pattern.archive || pattern.archive->text().empty()) return file.archive.empty();
  return !file.archive.empty() && pattern.archive->matches(file.archive);
}

bool is_excluded(const std::vector<FilePattern>& patterns, const ObjectFile& file) {
  return std::any_of(patterns.begin(), patterns.end(), [&](const FilePattern& pattern) {
    if (pattern.archive) return matches_archive_and_member(pattern, file);
    return pattern.file.matches(file.name) ||
           (!file.archive.empty() && pattern.file.matches(file.archive));
  });
}

class Matcher {
 public:
  Matcher(const script::Script& script, const Inputs& inputs) : inputs_(inputs) {
    script::for_each_output_section(script, [&](const script::OutputSection& output) {
      for (const script::SectionCommand& command : output.commands) {
        if (const auto* description = std::get_if<script::InputSections>(&command)) {
          add_rules(output, *description);
        }
      }
    });
    for (const ObjectFile& file : inputs.files) {
      file_names_.insert(file.archive.empty() ? file.name : file.archive);
    }
  }

  Match match(const InputSection& section) {
    uint32_t first = kNone;
    uint32_t patterns = 0;
    bool kept = false;
    tree_.for_each_prefix_of(section.name, [&](uint32_t index) {
      Rule& rule = rules_[index];
      const bool is_sibling = first != kNone && rules_[first].description == rule.description;
      const bool can_win = (index < first || is_sibling) && !rule.disabled;
      const bool can_keep = rule.description->keep && !kept;
      if ((!can_win && !can_keep) || !takes(rule, section)) return;
      kept |= can_keep;
      if (!can_win) return;
      first = index;
      patterns = (is_sibling ? patterns : 0) | 1U << std::min(rule.pattern, 31U);
    });
    if (first == kNone) return {.kept = kept};
    return {rules_[first].output, rules_[first].description, patterns, kept};
  }

  void disable(const script::OutputSection& output) {
    for (Rule& rule : rules_) rule.disabled |= rule.output == &output;
  }

 private:
  void add_rules(const script::OutputSection& output, const script::InputSections& description) {
    if (description.sections.empty()) {
      tree_.add("", rules_.size());
      rules_.push_back({&output, &description, 0, nullptr});
    }
    for (uint32_t i = 0; i < description.sections.size(); ++i) {
      tree_.add(description.sections[i].name.prefix(), rules_.size());
      rules_.push_back({&output, &description, i, &description.sections[i]});
    }
  }

  bool takes(Rule& rule, const InputSection& section) const {
    const script::InputSections& description = *rule.description;
    if (rule.section && !rule.section->name.matches(section.name)) return false;
    if ((section.flags & description.required_flags) != description.required_flags ||
        (section.flags & description.forbidden_flags) != 0) {
      return false;
    }
    if (rule.last_file != section.file) {
      const ObjectFile& file = inputs_.files[section.file];
      rule.last_file = section.file;
      rule.takes_last_file = names_file(description.file, file) &&
                             !is_excluded(description.excluded_files, file) &&
                             !(rule.section && is_excluded(rule.section->excluded_files, file));
    }
    return rule.takes_last_file;
  }

  bool names_file(const FilePattern& pattern, const ObjectFile& file) const {
    if (pattern.archive) return matches_archive_and_member(pattern, file);
    if (pattern.file.matches(file.name)) return true;
    if (!pattern.file.is_literal()) return false;
    // A plain name may also be a whole archive, or a file that was found in a library folder.
    const std::string& name = pattern.file.text();
    const std::string& path = file.archive.empty() ? file.name : file.archive;
    return path == name || (!file_names_.contains(name) && path.ends_with('/' + name));
  }

  const Inputs& inputs_;
  std::vector<Rule> rules_;
  PrefixTree tree_;
  std::unordered_set<std::string_view> file_names_;
};

std::vector<Phantom> make_phantoms(const Inputs& inputs) {
  std::vector<Phantom> phantoms;
  const auto add = [&](std::string_view name, FileId file, uint32_t flags) {
    const auto type = name.starts_with(".rel") ? elf::SectionType::rel : elf::SectionType::null;
    flags |= elf::kSectionAlloc;
    phantoms.push_back(
        {{.name = name, .file = file, .type = type, .flags = flags, .alignment = 4}});
  };
  for (const std::string_view name : {".glue_7", ".glue_7t", ".vfp11_veneer", ".v4_bx"}) {
    add(name, inputs.synthetic_file(), elf::kSectionExecute);
  }
  const auto relocated =
      std::find_if(inputs.sections.begin(), inputs.sections.end(), [](const InputSection& section) {
        return section.is_live() && section.is_allocated() && !section.relocations.empty();
      });
  if (relocated != inputs.sections.end()) {
    add(".iplt", relocated->file, elf::kSectionExecute);
    add(".rel.iplt", relocated->file, 0);
    add(".igot.plt", relocated->file, elf::kSectionWrite);
  }
  return phantoms;
}

// Takes out each ONLY_IF section whose inputs do not agree with it, and passes them on.
void apply_constraints(const script::Script& script, const Inputs& inputs, Matcher& matcher,
                       Matches& matches) {
  std::unordered_map<const script::OutputSection*, std::vector<SectionId>> taken;
  const auto note = [&](SectionId id) {
    const script::OutputSection* output = matches.sections[id].output;
    if (output && output->constraint != script::Constraint::none) taken[output].push_back(id);
  };
  for (SectionId id = 0; id < matches.sections.size(); ++id) note(id);

  script::for_each_output_section(script, [&](const script::OutputSection& output) {
    if (output.constraint == script::Constraint::none) return;
    const std::vector<SectionId> ids = std::move(taken[&output]);
    const bool writable = std::any_of(
        ids.begin(), ids.end(), [&](SectionId id) { return inputs.sections[id].is_writable(); });
    if (writable == (output.constraint == script::Constraint::only_if_writable)) return;
    matches.disabled.push_back(&output);
    matcher.disable(output);
    for (const SectionId id : ids) {
      matches.sections[id] = matcher.match(inputs.sections[id]);
      note(id);
    }
  });
}

}  // namespace

bool Matches::is_disabled(const script::OutputSection& section) const {
  return std::find(disabled.begin(), disabled.end(), &section) != disabled.end();
}

bool is_unique(const InputSection& section, const Options& options) {
  return std::any_of(options.unique.begin(), options.unique.end(), [&](const std::string& text) {
    return script::Pattern(text).matches(section.name);
  });
}

Matches match_sections(const script::Script& script, Inputs& inputs, const Options& options) {
  Matcher matcher(script, inputs);
  Matches matches;
  matches.sections.resize(inputs.sections.size());
  for (SectionId id = 0; id < inputs.sections.size(); ++id) {
    const InputSection& section = inputs.sections[id];
    if (!section.is_live()) { matches.sections[id].kept = matcher.match(section).kept; continue; }
    const Match match = matcher.match(section);
    matches.sections[id] = is_unique(section, options) ? Match{.kept = match.kept} : match;
  }
  apply_constraints(script, inputs, matcher, matches);

  matches.phantoms = make_phantoms(inputs);
  for (Phantom& phantom : matches.phantoms) phantom.match = matcher.match(phantom.section);
  for (SectionId id = 0; id < inputs.sections.size(); ++id) {
    const script::OutputSection* output = matches.sections[id].output;
    if (output && output->discards()) inputs.sections[id].fate = Fate::discarded;
  }
  return matches;
}

}  // namespace piggy::link
