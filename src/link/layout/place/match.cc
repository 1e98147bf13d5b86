// A script can have thousands of patterns and a link a million sections, so no section meets every
// pattern. The rules are grouped by their file pattern, and within that by their section pattern,
// and an index at each level offers only the groups that can match.
#include "link/layout/place/match.h"

#include <algorithm>

#include "base/parallel.h"
#include "link/arm/abi/sections.h"
#include "link/layout/place/file_patterns.h"
#include "link/layout/place/sort.h"
#include "script/pattern_index.h"

namespace piggy::link {
namespace {

// One section pattern of a description. Rules are numbered in the script's order.
struct Rule {
  const script::OutputSection* output;
  const script::InputSections* description;
  uint32_t pattern;
  std::vector<Candidate>* candidates;  // if they are wanted
};

// The rules with one file pattern and one section pattern.
struct Twins {
  const script::Pattern* name;
  std::vector<uint32_t> rules = {};
  // Once a rule takes, or keeps, all that these patterns match, later ones need not try.
  bool all_taken = false;
  bool all_kept = false;
};

// The rules with one file pattern.
struct FileRules {
  std::vector<Twins> twins;
  std::unordered_map<std::string_view, uint32_t> twins_named;
  script::PatternIndex index;
};

// The rules as they apply to one file. Sections come a file at a time, and each thread has its own.
struct Turn {
  FileId file = kNone;
  std::vector<uint32_t> groups;
  std::vector<FileId> excluded_files;  // by rule, the last one that EXCLUDE_FILE has struck out
};

class Matcher {
 public:
  Matcher(const script::Script& script, const Inputs& inputs, const Options& options,
          Matches& matches)
      : inputs_(inputs), options_(options), matches_(matches) {
    script::for_each_output_section(script, [&](const script::OutputSection& output) {
      for (const script::SectionCommand& command : output.commands) {
        if (const auto* description = std::get_if<script::InputSections>(&command)) {
          add_rules(output, *description);
        }
      }
    });
    choices_.finish(inputs);
    exclusions_.finish(inputs);
    for (FileRules& group : groups_) {
      std::vector<std::string_view> names(group.twins.size());
      for (const auto& [name, position] : group.twins_named) names[position] = name;
      group.index = {names, script::PatternIndex::Span::whole_name};
    }
  }

  Match match(const InputSection& section) { return match(section, kNone, turn_); }

  // Whether it adds to the lists of Matches, and so is for one thread.
  bool keeps_lists() const { return options_.spills || !matches_.candidates.empty(); }

  // Without the section's id, it adds to none.
  Match match(const InputSection& section, SectionId id, Turn& turn) const {
    if (section.file != turn.file) turn_to(section.file, turn);
    uint32_t first = kNone;
    std::vector<uint32_t> all;
    bool kept = false;
    const auto try_twins = [&](const Twins& twins) {
      if (!twins.name->matches(section.name)) return;
      for (const uint32_t index : twins.rules) {
        const Rule& rule = rules_[index];
        if (turn.excluded_files[index] == turn.file) continue;
        kept |= rule.description->keep;
        if (rule.candidates && id != kNone) rule.candidates->push_back({id, rule.pattern});
        if (index < first && can_take(rule, section)) first = index;
        if (options_.spills && id != kNone && can_take(rule, section)) all.push_back(index);
      }
    };
    for (const uint32_t number : turn.groups) {
      const FileRules& group = groups_[number];
      group.index.for_each_candidate(section.name,
                                     [&](uint32_t at) { try_twins(group.twins[at]); });
    }
    if (first == kNone) return {.kept = kept};
    if (all.size() > 1) add_spares(id, std::move(all));
    return {rules_[first].output, rules_[first].description, kept};
  }

 private:
  void add_spares(SectionId id, std::vector<uint32_t> rules) const {
    std::ranges::sort(rules);
    for (size_t at = 1; at < rules.size(); ++at) {
      const Rule& rule = rules_[rules[at]];
      if (rule.output != rules_[rules[at - 1]].output && !rule.output->discards()) {
        matches_.spares[id].push_back(rule.description);
      }
    }
  }

  void add_rules(const script::OutputSection& output, const script::InputSections& description) {
    const uint32_t group = choices_.add(description.file);
    if (group == groups_.size()) groups_.emplace_back();
    Rule rule{&output, &description, 0, nullptr};
    if (has_mixed_sorts(description, options_.sort_sections)) {
      rule.candidates = &matches_.candidates[&description];
    }
    if (description.sections.empty()) add_rule(rule, every_section_, groups_[group]);
    for (; rule.pattern < description.sections.size(); ++rule.pattern) {
      add_rule(rule, description.sections[rule.pattern], groups_[group]);
    }
  }

  void add_rule(const Rule& rule, const script::SectionPattern& pattern, FileRules& group) {
    const auto [entry, is_new] =
        group.twins_named.try_emplace(pattern.name.text(), group.twins.size());
    if (is_new) group.twins.push_back({&pattern.name});
    Twins& twins = group.twins[entry->second];
    const script::InputSections& description = *rule.description;
    const bool adds_nothing = twins.all_taken && (twins.all_kept || !description.keep);
    if (adds_nothing && !rule.candidates && !options_.spills) return;

    for (const auto* files : {&description.excluded_files, &pattern.excluded_files}) {
      for (const script::FilePattern& file : *files) {
        const uint32_t number = exclusions_.add(file);
        if (number == excluded_rules_.size()) excluded_rules_.emplace_back();
        excluded_rules_[number].push_back(rules_.size());
      }
    }
    twins.rules.push_back(rules_.size());
    rules_.push_back(rule);
    if (!description.excluded_files.empty() || !pattern.excluded_files.empty()) return;
    twins.all_kept |= description.keep;
    twins.all_taken |= rule.output->constraint == script::Constraint::none &&
                       (description.required_flags | description.forbidden_flags) == 0;
  }

  void turn_to(FileId file, Turn& turn) const {
    turn.file = file;
    turn.groups = choices_.fitting(inputs_.files[file]);
    turn.excluded_files.resize(rules_.size(), kNone);
    for (const uint32_t number : exclusions_.fitting(inputs_.files[file])) {
      for (const uint32_t rule : excluded_rules_[number]) turn.excluded_files[rule] = file;
    }
  }

  bool can_take(const Rule& rule, const InputSection& section) const {
    const script::InputSections& description = *rule.description;
    return (section.flags & description.required_flags) == description.required_flags &&
           (section.flags & description.forbidden_flags) == 0 &&
           (rule.output->constraint == script::Constraint::none ||
            !matches_.is_disabled(*rule.output));
  }

  const Inputs& inputs_;
  const Options& options_;
  Matches& matches_;
  const script::SectionPattern every_section_{script::Pattern("*")};

  std::vector<Rule> rules_;
  FilePatterns choices_{FilePatterns::Use::choice};
  std::vector<FileRules> groups_;  // by number in `choices_`
  FilePatterns exclusions_{FilePatterns::Use::exclusion};
  std::vector<std::vector<uint32_t>> excluded_rules_;  // by number in `exclusions_`

  Turn turn_;
};

std::vector<Phantom> make_phantoms(const Inputs& inputs) {
  std::vector<Phantom> phantoms;
  const auto add = [&](std::string_view name, FileId file, uint32_t flags) {
    const auto type = name.starts_with(".rel") ? elf::SectionType::rel : elf::SectionType::null;
    flags |= elf::kSectionAlloc;
    phantoms.push_back(
        {{.name = name, .file = file, .type = type, .flags = flags, .alignment = 4}});
  };
  for (const std::string_view name : arm::kGlueNames) {
    add(name, inputs.synthetic_file(), elf::kSectionExecute);
  }
  const auto relocated =
      std::find_if(inputs.sections.begin(), inputs.sections.end(), [](const InputSection& section) {
        return section.is_live() && section.is_allocated() && !section.records.empty();
      });
  if (relocated != inputs.sections.end()) {
    add(".iplt", relocated->file, elf::kSectionExecute);
    add(".rel.iplt", relocated->file, 0);
    add(".igot.plt", relocated->file, elf::kSectionWrite);
  }
  return phantoms;
}

// Whether the match would put a section that describes the program among other sections.
bool is_astray(const InputSection& section, const Match& match) {
  return match.output && !match.output->discards() && match.output->name != section.name;
}

// Whatever else shares their section could be entered from the non-secure world.
bool misplaces_gateways(const InputSection& section, const Match& match) {
  return section.name == arm::kGatewaysName && (section.flags & elf::kSectionRetain) != 0 &&
         match.output && match.output->name != arm::kGatewaysName;
}

Match match_one(const InputSection& section, SectionId id, const Inputs& inputs,
                const Options& options, const Matcher& matcher, Turn& turn) {
  const bool stands_alone = is_unique(section, options);
  Match match = matcher.match(section, stands_alone ? kNone : id, turn);
  if (section.type == elf::SectionType::rel && !match.output)
    match = matcher.match(as_orphan(section), kNone, turn);
  const bool is_own_remark = section.file == inputs.synthetic_file() && !section.is_allocated();
  const bool is_passed_over =
      stands_alone
          ? !(options.relocatable && match.output && match.output->discards())
          : (is_own_remark && is_astray(section, match)) || misplaces_gateways(section, match);
  return section.is_live() && !is_passed_over ? match : Match{.kept = match.kept};
}

// The inputs' attributes are merged into one section, unless a pattern such as a bare `crt0.o` puts
// them elsewhere. There GNU ld copies them like any other bytes.
std::vector<InputSection> stray_attributes(const Inputs& inputs, Matcher& matcher) {
  std::vector<InputSection> strays;
  for (FileId file = 0; file < inputs.synthetic_file(); ++file) {
    const ByteView content = inputs.files[file].attributes;
    const InputSection section{.name = arm::kAttributesName,
                               .content = content,
                               .file = file,
                               .type = arm::kAttributesType,
                               .size = static_cast<uint32_t>(content.size())};
    if (!content.empty() && is_astray(section, matcher.match(section))) strays.push_back(section);
  }
  return strays;
}

// The inputs' sections, and after them those that are about to be added.
struct AllSections {
  const std::vector<InputSection>& old;
  const std::vector<InputSection>& added;

  size_t size() const { return old.size() + added.size(); }
  const InputSection& operator[](SectionId id) const {
    return id < old.size() ? old[id] : added[id - old.size()];
  }
};

// Takes out each ONLY_IF section whose inputs do not agree with it, and passes them on.
void apply_constraints(const script::Script& script, const AllSections& sections, Matcher& matcher,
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
    const bool writable = std::any_of(ids.begin(), ids.end(),
                                      [&](SectionId id) { return sections[id].is_writable(); });
    if (writable == (output.constraint == script::Constraint::only_if_writable)) return;
    matches.disabled.insert(&output);
    for (const SectionId id : ids) {
      matches.sections[id] = matcher.match(sections[id]);
      note(id);
    }
  });
}

}  // namespace

bool is_unique(const InputSection& section, const Options& options) {
  if (options.relocatable && section.next_in_group != kNone) return true;
  return std::any_of(options.unique.begin(), options.unique.end(), [&](const std::string& text) {
    return script::Pattern(text).matches(section.name);
  });
}

InputSection as_orphan(InputSection section) {
  if (section.type == elf::SectionType::rel) section.name = ".rel.dyn";
  return section;
}

Matched match_sections(const script::Script& script, const Inputs& inputs, const Options& options) {
  Matches matches;
  Matcher matcher(script, inputs, options, matches);
  Edits edits{.added = stray_attributes(inputs, matcher)};
  const AllSections sections{inputs.sections, edits.added};
  matches.sections.resize(sections.size());
  constexpr size_t kBatch = 1 << 14;
  const unsigned threads = matcher.keeps_lists() ? 1 : options.threads;
  parallel_for((sections.size() + kBatch - 1) / kBatch, threads, [&](size_t batch) {
    Turn turn;
    for (SectionId id = batch * kBatch; id < std::min(sections.size(), (batch + 1) * kBatch);
         ++id) {
      matches.sections[id] = match_one(sections[id], id, inputs, options, matcher, turn);
    }
  });
  apply_constraints(script, sections, matcher, matches);

  if (!options.relocatable) matches.phantoms = make_phantoms(inputs);
  for (Phantom& phantom : matches.phantoms) phantom.match = matcher.match(phantom.section);
  std::vector<const script::OutputSection*> bins;
  script::for_each_output_section(script, [&](const script::OutputSection& output) {
    if (output.discards()) bins.push_back(&output);
  });
  std::ranges::sort(bins);
  for (SectionId id = 0; id < sections.size(); ++id) {
    if (std::ranges::binary_search(bins, matches.sections[id].output))
      edits.fates.emplace_back(id, Fate::discarded);
  }
  return {std::move(matches), std::move(edits)};
}

}  // namespace piggy::link
