#include "link/layout/place/placement.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_set>

#include "link/layout/place/draft.h"
#include "link/layout/place/orphans.h"
#include "link/layout/place/sort.h"

namespace piggy::link {
namespace {

using script::Expression;
using script::Operation;

const Expression* pointer_to(const std::optional<Expression>& expression) {
  return expression ? &*expression : nullptr;
}

class Placer {
 public:
  Placer(const script::Script& script, const Matches& matches, const Inputs& inputs,
         const Options& options, Diagnostics& diagnostics)
      : script_(script),
        matches_(matches),
        inputs_(inputs),
        options_(options),
        diagnostics_(diagnostics),
        region_names_(script) {}

  Arranged run() {
    script::for_each_output_section(script_, [this](const script::OutputSection& statement) {
      if (!matches_.is_disabled(statement))
        statement_named_.try_emplace(statement.name, &statement);
    });
    deal_inputs();
    for (const script::Statement& statement : script_.statements) {
      std::visit([this](const auto& node) { add(node); }, statement);
    }
    create_mentioned_sections();
    apply_section_starts();
    carry_out_inserts();
    std::vector<SectionId> orphans = handle_orphans();
    finish_sections();
    return {{&script_,
             std::move(draft_.sections),
             {draft_.statements.begin(), draft_.statements.end()},
             std::move(orphans),
             std::move(region_names_)},
            std::move(edits_)};
  }

 private:
  struct PendingInsert {
    const script::Insert* insert;
    Draft::Place end;  // a marker after the statements to move
    uint32_t sections_before;
  };

  uint32_t require_region(const script::Name& name) const {
    const uint32_t region = region_names_.find(name.text);
    if (region != kNone) return region;
    std::string known;
    for (const script::MemoryRegion& other : script_.regions) known += ' ' + other.name.text;
    script::fail_at(name.location, fmt::format("there is no memory region {}", name.text),
                    known.empty() ? "declare it in MEMORY" : "MEMORY declares" + known);
  }

  Match match_of(SectionId id) const {
    return id < matches_.sections.size() ? matches_.sections[id] : Match{};
  }

  // What a later link must be able to tell apart.
  uint32_t variety_of(const InputSection& section) {
    constexpr uint32_t kFlags = elf::kSectionRetain | elf::kSectionPureCode | elf::kSectionExclude;
    if (!options_.relocatable) return 0;
    const InputSection described =
        section.linked_to != kNone ? inputs_.sections[section.linked_to] : InputSection{};
    return varieties_
        .try_emplace({section.flags & kFlags, described.name, described.flags & kFlags},
                     varieties_.size())
        .first->second;
  }

  // A file's sections take turns among a few descriptions.
  std::vector<SectionId>& list_of(const script::InputSections* description) {
    auto& [known, list] = recent_[reinterpret_cast<uintptr_t>(description) /
                                  alignof(script::InputSections) % recent_.size()];
    if (std::exchange(known, description) != description) list = &taken_[description];
    return *list;
  }

  void deal(SectionId id) {
    if (!inputs_.sections[id].is_live()) return;
    const Match match = match_of(id);
    if (match.description) {
      list_of(match.description).push_back(id);
      if (const auto spares = matches_.spares.find(id); spares != matches_.spares.end()) {
        for (const script::InputSections* description : spares->second)
          offered_[description].push_back(id);
      }
    } else {
      const InputSection& section = inputs_.sections[id];
      orphans_.push_back({&section, id, match.kept,
                          section.file == inputs_.synthetic_file() && section.name == ".comment",
                          variety_of(section)});
    }
  }

  void deal_phantoms(FileId file) {
    for (const Phantom& phantom : matches_.phantoms) {
      if (phantom.section.file != file || phantom.match.description) continue;
      orphans_.push_back({&phantom.section, kNone, phantom.match.kept});
    }
  }

  // In the order in which GNU ld meets them, which has the build id in the first file.
  void deal_inputs() {
    const FileId synthetic = inputs_.synthetic_file();
    const auto is_build_id = [&](SectionId id) {
      return inputs_.sections[id].name == ".note.gnu.build-id";
    };
    deal_phantoms(synthetic);
    for (FileId file = 0; file <= synthetic; ++file) {
      for (const SectionId id : inputs_.files[file].sections) {
        if (file != synthetic || !is_build_id(id)) deal(id);
      }
      if (file == 0) {
        for (const SectionId id : inputs_.files[synthetic].sections) {
          if (is_build_id(id)) deal(id);
        }
      }
      if (file != synthetic) deal_phantoms(file);
    }
  }

  void add(const script::Assignment& assignment) {
    draft_.statements.emplace_back(&assignment);
    note_mentions(&assignment.value);
  }

  void add(const script::Assertion& assertion) {
    draft_.statements.emplace_back(&assertion);
    note_mentions(&assertion.check);
  }

  void add(const script::Insert& insert) {
    const auto marker = draft_.statements.emplace(draft_.statements.end(),
                                                  static_cast<const script::Assertion*>(nullptr));
    inserts_.push_back({&insert, marker, static_cast<uint32_t>(draft_.sections.size())});
  }

  void add(const script::Overlay& overlay) {
    for (size_t i = 0; i < overlay.members.size(); ++i) {
      add(overlay.members[i], &overlay);
      add(overlay.load_symbols[2 * i]);
      add(overlay.load_symbols[2 * i + 1]);
    }
  }

  void add(const script::OutputSection& statement, const script::Overlay* overlay = nullptr) {
    PlacedSection output{.overlay = overlay};
    const script::Destination& destination = overlay ? overlay->destination : statement.destination;
    if (destination.load_region) {
      output.load_region = require_region(*destination.load_region);
      if (!statement.address) output.region = output.load_region;
    }
    if (destination.region) output.region = require_region(*destination.region);

    // One that is switched off stays as a nameless landmark for orphans.
    if (!matches_.is_disabled(statement)) {
      output.name = statement.name;
      output.statement = &statement;
      if (born_.contains(&statement) || has_section_start(output.name)) create(output);
      if (!destination.segments.empty()) output.segments = &destination.segments;
      if (!statement.destination.segments.empty()) {
        output.segments = &statement.destination.segments;
      }
      for (const script::SectionCommand& command : statement.commands) {
        if (statement.discards()) break;
        std::visit([&, this](const auto& node) { this->add_command(output, node); }, command);
      }
    }
    index_of_[&statement] = draft_.add(std::move(output), draft_.statements.end());
  }

  void add_command(PlacedSection& output, const script::InputSections& description) {
    InputList list{&description, std::move(taken_[&description])};
    sort_inputs(list, matches_, inputs_, options_.sort_sections);
    for (const Phantom& phantom : matches_.phantoms) {
      if (phantom.match.description != &description) continue;
      absorb(output, phantom.section, phantom.match.kept);
    }
    inputs_.for_each(list.sections, [&](SectionId id, const InputSection& input) {
      absorb(output, input, matches_.sections[id].kept);
    });
    for (const SectionId id : offered_[&description]) absorb(output, inputs_.sections[id], false);
    if (output.exists) create(output);
    output.commands.emplace_back(std::move(list));

    for (const script::SectionPattern& pattern : description.sections) {
      if (pattern.name.text() == "COMMON" && draft_.home_of_commons == kNone) {
        draft_.home_of_commons = draft_.sections.size();
      }
      if (pattern.name.text().size() < 2 || !pattern.name.text().ends_with(',')) continue;
      diagnostics_.add(script::diagnose(
          Severity::warning, description.location,
          fmt::format("the comma in '{}' is part of the pattern", pattern.name.text()),
          "separate patterns by spaces alone"));
    }
  }

  void add_command(PlacedSection& output, const script::Data& data) {
    note_mentions(&data.value);
    if (born_.contains(output.statement)) bring_into_being(output);
    absorb_data(output);
    create(output);
    output.commands.emplace_back(&data);
  }

  void add_command(PlacedSection& output, const script::Fill& fill) {
    create(output);
    output.commands.emplace_back(&fill);
  }

  void add_command(PlacedSection& output, const script::Assignment& assignment) {
    create(output);
    output.commands.emplace_back(&assignment);
    note_mentions(&assignment.value);
  }

  void add_command(PlacedSection& output, const script::Assertion& assertion) {
    create(output);
    output.commands.emplace_back(&assertion);
    note_mentions(&assertion.check);
  }

  void create(PlacedSection& output) {
    bring_into_being(output);
    if (!born_.insert(output.statement).second) return;
    births_.push_back(output.statement);
    note_mentions(output.written_address());
    note_mentions(output.written_load_address());
  }

  // ADDR and LOADADDR need an address even of a section that has nothing in it.
  void note_mentions(const Expression* expression) {
    std::vector<const Expression*> pending = {expression};
    while (!pending.empty()) {
      const Expression* node = pending.back();
      pending.pop_back();
      if (!node) continue;
      for (auto it = node->operands.rbegin(); it != node->operands.rend(); ++it)
        pending.push_back(&*it);
      if (node->operation != Operation::addr && node->operation != Operation::loadaddr) continue;
      const auto found = statement_named_.find(node->name);
      if (found == statement_named_.end() || !born_.insert(found->second).second) continue;
      births_.push_back(found->second);
      pending.push_back(pointer_to(found->second->load_address));
      pending.push_back(pointer_to(found->second->address));
    }
  }

  void create_mentioned_sections() {
    for (const PlacedSection& section : draft_.sections) {
      if (!section.is_first_member()) continue;
      note_mentions(section.written_address());
      note_mentions(section.written_load_address());
    }
    for (const script::OutputSection* statement : births_) {
      bring_into_being(draft_.sections[draft_.births.emplace_back(index_of_.at(statement))]);
    }
  }

  // -Ttext and its like go to SEGMENT_START("text", ...) instead, if the script has that.
  bool is_segment_start(std::string_view name) const {
    bool found = false;
    const auto search = [&](const Expression& expression) {
      script::for_each_node(expression, [&](const Expression& node) {
        found |= node.operation == Operation::segment_start && name == '.' + node.name;
      });
    };
    for (const script::Statement& statement : script_.statements) {
      if (const auto* assignment = std::get_if<script::Assignment>(&statement)) {
        search(assignment->value);
      }
    }
    return found;
  }

  bool has_section_start(std::string_view name) const {
    const auto& starts = options_.section_starts;
    return std::any_of(starts.begin(), starts.end(), [&](const SectionStart& start) {
      return start.name == name && !is_segment_start(name);
    });
  }

  void apply_section_starts() {
    for (const SectionStart& start : options_.section_starts) {
      if (is_segment_start(start.name)) continue;
      uint32_t index = draft_.find(start.name);
      if (index == kNone) {
        index =
            draft_.add({.name = start.name, .region = kOutsideRegions}, draft_.statements.end());
      }
      if (!draft_.sections[index].exists) draft_.births.push_back(index);
      draft_.sections[index].forced_address = start.address;
      bring_into_being(draft_.sections[index]);
    }
  }

  void carry_out_inserts() {
    Draft::Statements& statements = draft_.statements;
    uint32_t first_moved = 0;
    for (const PendingInsert& pending : inserts_) {
      Draft::Statements moved;
      moved.splice(moved.end(), statements, statements.begin(), pending.end);
      statements.erase(pending.end);

      const script::Name& name = pending.insert->section;
      const std::span<const uint32_t> named = draft_.named(name.text);
      const auto target = std::find_if(named.begin(), named.end(), [&](uint32_t index) {
        return index < first_moved || index >= pending.sections_before;
      });
      if (target == named.end()) {
        script::fail_at(name.location,
                        fmt::format("there is no output section {} to insert beside", name.text));
      }
      uint32_t after = *target;
      if (pending.insert->before) {
        do {
          after = draft_.previous(after);
        } while (after != kNone && draft_.sections[after].name.empty());
      }
      statements.splice(draft_.place_after(after), moved);
      first_moved = pending.sections_before;
    }
  }

  std::vector<SectionId> handle_orphans() {
    const auto is_reported = [](const Orphan& orphan) {
      return orphan.id != kNone && orphan.section->name != "COMMON";
    };
    if (options_.orphan_handling == OrphanHandling::discard) {
      for (const Orphan& orphan : orphans_) {
        if (is_reported(orphan)) edits_.fates.emplace_back(orphan.id, Fate::discarded);
      }
      std::erase_if(orphans_,
                    [](const Orphan& orphan) { return orphan.section->name != "COMMON"; });
    }
    const std::vector<uint32_t> outputs = place_orphans(orphans_, options_, draft_);
    std::vector<SectionId> ids;
    for (size_t i = 0; i < orphans_.size(); ++i) {
      if (!is_reported(orphans_[i]) || orphans_[i].is_signature) continue;
      ids.push_back(orphans_[i].id);
      if (options_.orphan_handling == OrphanHandling::place) continue;
      const bool is_error = options_.orphan_handling == OrphanHandling::error;
      diagnostics_.add(
          {is_error ? Severity::error : Severity::warning,
           fmt::format("the script does not place the orphan section {}; it goes in {}",
                       describe(inputs_, orphans_[i].id), draft_.sections[outputs[i]].name)});
    }
    return ids;
  }

  void finish_sections() {
    const PlacedSection* previous = nullptr;
    for (const PlacedStatement& statement : draft_.statements) {
      const auto* index = std::get_if<uint32_t>(&statement);
      if (!index) continue;
      PlacedSection& section = draft_.sections[*index];
      // AT>region holds on for the sections that follow in the same region.
      if (previous && previous->region == section.region && section.load_region == kNone &&
          !section.has_address() && !section.written_load_address()) {
        section.load_region = previous->load_region;
      }
      previous = &section;
    }
    if (const uint32_t text = draft_.find(".text"); text != kNone) {
      Traits& traits = draft_.sections[text].traits;
      traits = options_.writable_text ? traits & ~trait::kReadOnly : traits | trait::kReadOnly;
    }
  }

  const script::Script& script_;
  const Matches& matches_;
  const Inputs& inputs_;
  const Options& options_;
  Diagnostics& diagnostics_;

  RegionNames region_names_;
  Draft draft_;
  Edits edits_;
  std::unordered_map<const script::InputSections*, std::vector<SectionId>> taken_;
  std::unordered_map<const script::InputSections*, std::vector<SectionId>> offered_;  // as spares
  std::map<std::tuple<uint32_t, std::string_view, uint32_t>, uint32_t> varieties_;
  std::array<std::pair<const script::InputSections*, std::vector<SectionId>*>, 61> recent_ = {};
  std::vector<Orphan> orphans_;
  std::unordered_map<std::string_view, const script::OutputSection*> statement_named_;
  std::unordered_map<const script::OutputSection*, uint32_t> index_of_;
  std::vector<const script::OutputSection*> births_;
  std::unordered_set<const script::OutputSection*> born_;
  std::vector<PendingInsert> inserts_;
};

}  // namespace

const Expression* PlacedSection::written_address() const {
  if (overlay) return pointer_to(overlay->address);
  return statement ? pointer_to(statement->address) : nullptr;
}

const Expression* PlacedSection::written_load_address() const {
  if (is_first_member()) return pointer_to(overlay->load_address);
  return statement ? pointer_to(statement->load_address) : nullptr;
}

RegionNames::RegionNames(const script::Script& script)
    : indexes_(script.region_named.begin(), script.region_named.end()) {
  for (const auto& [alias, region] : script.region_aliases) {
    const uint32_t index = find(region.text);
    if (index == kNone) {
      script::fail_at(region.location, fmt::format("there is no memory region {}", region.text));
    }
    if (!indexes_.try_emplace(alias.text, index).second) {
      script::fail_at(alias.location,
                      fmt::format("{} is already the name of a region", alias.text));
    }
  }
}

uint32_t RegionNames::find(std::string_view name) const {
  const auto found = indexes_.find(name);
  return found == indexes_.end() ? kNone : found->second;
}

Arranged place_sections(const script::Script& script, const Matches& matches, const Inputs& inputs,
                        const Options& options, Diagnostics& diagnostics) {
  for (const Diagnostic& warning : script.warnings) diagnostics.add(warning);
  return Placer(script, matches, inputs, options, diagnostics).run();
}

}  // namespace piggy::link
