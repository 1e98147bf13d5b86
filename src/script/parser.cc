#include "script/parser.h"

#include <fmt/core.h>

#include <utility>

#include "base/text.h"
#include "script/lexer.h"
#include "script/parse_expression.h"
#include "script/parse_sections.h"

namespace piggy::script {
namespace {

constexpr std::pair<std::string_view, uint32_t> kSegmentTypes[] = {{"PT_NULL", 0},
                                                                   {"PT_LOAD", 1},
                                                                   {"PT_DYNAMIC", 2},
                                                                   {"PT_INTERP", 3},
                                                                   {"PT_NOTE", 4},
                                                                   {"PT_SHLIB", 5},
                                                                   {"PT_PHDR", 6},
                                                                   {"PT_TLS", 7},
                                                                   {"PT_GNU_EH_FRAME", 0x6474e550},
                                                                   {"PT_GNU_STACK", 0x6474e551},
                                                                   {"PT_GNU_RELRO", 0x6474e552},
                                                                   {"PT_GNU_PROPERTY", 0x6474e553},
                                                                   {"PT_ARM_EXIDX", 0x70000001}};

// The commands that hold one name.
constexpr std::pair<std::string_view, std::optional<Name> Script::*> kSettings[] = {
    {"ENTRY", &Script::entry},
    {"STARTUP", &Script::startup},
    {"OUTPUT", &Script::output},
    {"MAP", &Script::map},
    {"OUTPUT_ARCH", &Script::output_architecture},
    {"TARGET", &Script::input_format}};

uint8_t attribute_of(char letter) {
  switch (letter) {
    case 'r': return MemoryRegion::kReadOnly;
    case 'w': return MemoryRegion::kData;
    case 'x': return MemoryRegion::kCode;
    case 'a': return MemoryRegion::kAllocated;
    case 'i':
    case 'l': return MemoryRegion::kLoaded;
    default: return 0;
  }
}

class Parser {
 public:
  Parser(Script& script, Lexer& lexer) : script_(script), lexer_(lexer) {}

  void commands() {
    while (!lexer_.at_end()) {
      if (!accept_statement() && !accept_command()) {
        lexer_.fail_expecting("a command or an assignment",
                              "commands are in capitals, and output sections go inside SECTIONS");
      }
    }
  }

 private:
  bool keyword(std::string_view word) { return lexer_.accept_keyword(word, Word::name); }

  // What may stand both inside SECTIONS and outside.
  bool accept_statement() {
    if (lexer_.accept(";") || lexer_.accept_include()) return true;
    if (std::optional<Assignment> assignment = accept_assignment(lexer_)) {
      expect_separator(lexer_);
      script_.statements.emplace_back(std::move(*assignment));
    } else if (std::optional<Assertion> assertion = accept_assertion(lexer_)) {
      script_.statements.emplace_back(std::move(*assertion));
    } else if (keyword("ENTRY")) {
      script_.entry = one_name();
    } else {
      return false;
    }
    return true;
  }

  bool accept_command() {
    const Location location = lexer_.location();
    if (const auto setting = lexer_.accept_one_of(kSettings, Word::name)) {
      script_.** setting = one_name();
    } else if (keyword("SECTIONS")) {
      sections();
    } else if (keyword("MEMORY")) {
      memory();
    } else if (keyword("PHDRS")) {
      segments();
    } else if (keyword("INPUT")) {
      input_files(false);
    } else if (keyword("GROUP")) {
      input_files(true);
    } else if (keyword("SEARCH_DIR")) {
      script_.search_folders.push_back(one_name().text);
    } else if (keyword("OUTPUT_FORMAT")) {
      output_format(location);
    } else if (keyword("EXTERN")) {
      for (Name& name : names()) script_.externs.push_back(std::move(name.text));
    } else if (keyword("REGION_ALIAS")) {
      const std::vector<Name> pair = names();
      if (pair.size() != 2) fail_at(location, "REGION_ALIAS takes an alias and a region");
      script_.region_aliases.push_back({pair[0], pair[1]});
    } else if (keyword("NOCROSSREFS")) {
      no_cross_references(location, false);
    } else if (keyword("NOCROSSREFS_TO")) {
      no_cross_references(location, true);
    } else if (keyword("INSERT")) {
      insert();
    } else if (keyword("LD_FEATURE")) {
      feature();
    } else if (keyword("INHIBIT_COMMON_ALLOCATION")) {
      script_.inhibit_common_allocation = true;
    } else if (keyword("VERSION")) {
      fail_at(location, "VERSION is for shared objects, which piggy does not make",
              "remove the command; it has no effect on a static program");
    } else if (keyword("FORCE_COMMON_ALLOCATION")) {
      script_.force_common_allocation = true;
    } else if (keyword("FORCE_GROUP_ALLOCATION")) {
      script_.force_group_allocation = true;
    } else {
      return keyword("FLOAT") || keyword("NOFLOAT");
    }
    return true;
  }

  Name one_name() {
    lexer_.expect("(");
    Name name = lexer_.expect_word(Word::path, "a name");
    lexer_.expect(")");
    return name;
  }

  std::vector<Name> names() {
    std::vector<Name> list;
    lexer_.expect("(");
    while (!lexer_.accept(")")) {
      list.push_back(lexer_.expect_word(Word::path, "a name or ')'"));
      lexer_.accept(",");
    }
    return list;
  }

  void sections() {
    script_.has_sections = true;
    lexer_.expect("{");
    while (!lexer_.accept("}")) {
      if (accept_statement()) continue;
      if (lexer_.peek(Word::section) == "OVERLAY") {
        script_.statements.emplace_back(parse_overlay(lexer_));
      } else {
        script_.statements.emplace_back(parse_output_section(lexer_));
      }
    }
  }

  void memory() {
    lexer_.expect("{");
    while (!lexer_.accept("}")) {
      if (lexer_.accept(",") || lexer_.accept_include()) continue;
      MemoryRegion& region = region_named(lexer_.expect_word(Word::name, "a memory region or '}'"));
      if (lexer_.accept("(")) region_attributes(region);
      lexer_.expect(":");
      region.origin = region_field("ORIGIN", "org", "o");
      lexer_.accept(",");
      region.length = region_field("LENGTH", "len", "l");
    }
  }

  // Declared again, a region keeps its rank and its attributes.
  MemoryRegion& region_named(const Name& name) {
    const auto [entry, is_new] =
        script_.region_named.try_emplace(name.text, script_.regions.size());
    if (is_new) return script_.regions.emplace_back(MemoryRegion{name});
    lexer_.warn(name.location,
                fmt::format("the region {} is declared again, and this one counts", name.text));
    return script_.regions[entry->second];
  }

  // A `!` negates the one word after it: (!w!x) forbids both, and (!w x) wants x.
  void region_attributes(MemoryRegion& region) {
    while (!lexer_.accept(")")) {
      uint8_t& attributes = lexer_.accept("!") ? region.negated_attributes : region.attributes;
      if (lexer_.sees(")")) continue;
      const std::string word = lower_case(lexer_.peek(Word::symbol));
      size_t count = 0;
      for (; count < word.size() && attribute_of(word[count]) != 0; ++count) {
        attributes |= attribute_of(word[count]);
      }
      lexer_.advance(count);
      if (count == 0) lexer_.fail_expecting("one of the attributes r, w, x, a, i, l and !");
    }
  }

  Expression region_field(std::string_view full, std::string_view brief, std::string_view letter) {
    if (!keyword(full) && !keyword(brief) && !keyword(letter)) lexer_.fail_expecting(full);
    lexer_.expect("=");
    return parse_expression(lexer_);
  }

  void segments() {
    script_.has_segments = true;
    lexer_.expect("{");
    while (!lexer_.accept("}")) {
      if (lexer_.accept_include()) continue;
      Segment segment{lexer_.expect_word(Word::name, "a segment or '}'")};
      const Location location = lexer_.location();
      const std::optional<uint32_t> type = lexer_.accept_one_of(kSegmentTypes);
      segment.type =
          type ? Expression{Operation::number, location, *type} : parse_expression(lexer_);
      if (segment.type.operation == Operation::symbol) {
        fail_at(location, fmt::format("{} is not a type of segment", segment.type.name),
                "write PT_LOAD, PT_NOTE, PT_TLS, PT_PHDR or a number");
      }
      while (!lexer_.accept(";")) segment_qualifier(segment);
      script_.segments.push_back(std::move(segment));
    }
  }

  void segment_qualifier(Segment& segment) {
    if (keyword("FILEHDR")) {
      segment.holds_file_header = true;
    } else if (keyword("PHDRS")) {
      segment.holds_program_headers = true;
    } else if (keyword("AT")) {
      segment.load_address = parse_in_parentheses(lexer_);
    } else if (keyword("FLAGS")) {
      segment.flags = parse_in_parentheses(lexer_);
    } else {
      lexer_.fail_expecting("FILEHDR, PHDRS, AT, FLAGS or ';'");
    }
  }

  void input_files(bool group) {
    InputFiles list{group};
    lexer_.expect("(");
    // AS_NEEDED only concerns shared objects, so its files simply join the list.
    for (size_t open = 1; open > 0;) {
      if (lexer_.accept(")")) {
        --open;
      } else if (lexer_.accept_keyword("AS_NEEDED", Word::path)) {
        lexer_.expect("(");
        ++open;
      } else if (!lexer_.accept(",")) {
        list.files.push_back(lexer_.expect_word(Word::path, "a file name or ')'"));
      }
    }
    script_.inputs.push_back(std::move(list));
  }

  void output_format(Location location) {
    const std::vector<Name> formats = names();
    if (formats.size() != 1 && formats.size() != 3) {
      fail_at(location, "OUTPUT_FORMAT takes one format, or three");
    }
    script_.output_format = formats.back();
  }

  void no_cross_references(Location location, bool only_to_first) {
    NoCrossReferences rule{location, {}, only_to_first};
    for (Name& name : names()) rule.sections.push_back(std::move(name.text));
    script_.no_cross_references.push_back(std::move(rule));
  }

  void insert() {
    const bool before = keyword("BEFORE");
    if (!before && !keyword("AFTER")) lexer_.fail_expecting("AFTER or BEFORE");
    script_.statements.emplace_back(
        Insert{lexer_.expect_word(Word::section, "an output section"), before});
  }

  void feature() {
    for (const Name& name : names()) {
      if (lower_case(name.text) != "sane_expr") {
        fail_at(name.location, "the only feature is SANE_EXPR");
      }
      script_.sane_expressions = true;
    }
  }

  Script& script_;
  Lexer& lexer_;
};

}  // namespace

void parse_file(Script& script, const std::string& path, std::span<const std::string> folders) {
  Lexer lexer(script, folders);
  lexer.push_file({path});
  Parser(script, lexer).commands();
}

void parse(Script& script, Source source, std::span<const std::string> folders) {
  Lexer lexer(script, folders);
  lexer.push(std::move(source));
  Parser(script, lexer).commands();
}

void parse_definition(Script& script, std::string_view definition) {
  Lexer lexer(script, {});
  lexer.push({"--defsym", std::string(definition)});
  std::optional<Assignment> assignment = accept_assignment(lexer);
  if (!assignment) lexer.fail_expecting("'symbol=value'");
  if (!lexer.at_end()) lexer.fail_expecting("an operator");
  assignment->from_command_line = true;
  script.statements.emplace_back(std::move(*assignment));
}

}  // namespace piggy::script
