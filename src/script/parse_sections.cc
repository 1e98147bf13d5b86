#include "script/parse_sections.h"

#include <fmt/core.h>

#include <cctype>
#include <utility>

#include "script/parse_expression.h"

namespace piggy::script {
namespace {

constexpr std::pair<std::string_view, uint8_t> kDataCommands[] = {
    {"BYTE", 1}, {"SHORT", 2}, {"LONG", 4}, {"QUAD", 8}, {"SQUAD", 8}};

constexpr std::pair<std::string_view, Sort> kSorts[] = {
    {"SORT", Sort::name},
    {"SORT_BY_NAME", Sort::name},
    {"SORT_BY_ALIGNMENT", Sort::alignment},
    {"SORT_BY_INIT_PRIORITY", Sort::init_priority},
    {"SORT_NONE", Sort::none}};

constexpr std::pair<std::string_view, uint64_t> kSectionFlags[] = {
    {"SHF_WRITE", 0x1},         {"SHF_ALLOC", 0x2},
    {"SHF_EXECINSTR", 0x4},     {"SHF_MERGE", 0x10},
    {"SHF_STRINGS", 0x20},      {"SHF_INFO_LINK", 0x40},
    {"SHF_LINK_ORDER", 0x80},   {"SHF_OS_NONCONFORMING", 0x100},
    {"SHF_GROUP", 0x200},       {"SHF_TLS", 0x400},
    {"SHF_MASKOS", 0x0ff00000}, {"SHF_ARM_PURECODE", 0x20000000},
    {"SHF_EXCLUDE", 0x80000000}};

constexpr std::pair<std::string_view, uint32_t> kSectionTypes[] = {
    {"SHT_PROGBITS", 1},    {"SHT_STRTAB", 3},      {"SHT_NOTE", 7},          {"SHT_NOBITS", 8},
    {"SHT_INIT_ARRAY", 14}, {"SHT_FINI_ARRAY", 15}, {"SHT_PREINIT_ARRAY", 16}};

FilePattern file_pattern(const std::string& text) {
  const size_t colon = text.find(':');
  if (colon == text.npos) return {std::nullopt, Pattern(text)};
  return {Pattern(text.substr(0, colon)), Pattern(text.substr(colon + 1))};
}

std::vector<FilePattern> accept_excluded_files(Lexer& lexer) {
  std::vector<FilePattern> files;
  if (!lexer.accept_keyword("EXCLUDE_FILE", Word::pattern)) return files;
  lexer.expect("(");
  do {
    files.push_back(file_pattern(lexer.expect_word(Word::pattern, "a file pattern").text));
  } while (!lexer.accept(")"));
  return files;
}

// Reads `SORT...(` too.
std::optional<Sort> accept_sort(Lexer& lexer) {
  const std::optional<Sort> sort = lexer.accept_one_of(kSorts, Word::pattern);
  if (sort) lexer.expect("(");
  return sort;
}

Sort nest_sorts(Sort outer, Sort inner, Location location) {
  const auto can_nest = [](Sort sort) { return sort == Sort::name || sort == Sort::alignment; };
  if (!can_nest(outer) || !can_nest(inner)) {
    fail_at(location, "only SORT_BY_NAME and SORT_BY_ALIGNMENT can be nested");
  }
  if (outer == inner) return outer;
  return outer == Sort::name ? Sort::name_then_alignment : Sort::alignment_then_name;
}

SectionPattern parse_section_pattern(Lexer& lexer) {
  SectionPattern pattern;
  const std::optional<Sort> outer = accept_sort(lexer);
  const Location location = lexer.location();
  const std::optional<Sort> inner = accept_sort(lexer);
  if (outer) pattern.sort = inner ? nest_sorts(*outer, *inner, location) : *outer;
  pattern.excluded_files = accept_excluded_files(lexer);
  pattern.name = Pattern(lexer.expect_word(Word::pattern, "a section pattern or ')'").text);
  if (inner) lexer.expect(")");
  if (outer) lexer.expect(")");
  return pattern;
}

void accept_section_flags(Lexer& lexer, InputSections& description) {
  if (!lexer.accept_keyword("INPUT_SECTION_FLAGS", Word::pattern)) return;
  lexer.expect("(");
  do {
    const bool forbidden = lexer.accept("!");
    const std::optional<uint64_t> flag = lexer.accept_one_of(kSectionFlags);
    if (!flag) lexer.fail_expecting("a section flag such as SHF_WRITE");
    (forbidden ? description.forbidden_flags : description.required_flags) |= *flag;
  } while (lexer.accept("&"));
  lexer.expect(")");
}

// Gives nothing for CONSTRUCTORS, which has no meaning in ELF.
std::optional<InputSections> parse_input_sections(Lexer& lexer) {
  InputSections description{lexer.location()};
  description.keep = lexer.accept_keyword("KEEP", Word::pattern);
  if (description.keep) lexer.expect("(");
  accept_section_flags(lexer, description);

  const Location sort_location = lexer.location();
  const std::optional<Sort> sort = accept_sort(lexer);
  if (sort && sort != Sort::name && sort != Sort::none) {
    fail_at(sort_location, "files can only be sorted by name",
            "to sort sections, write it inside: *(SORT_BY_ALIGNMENT(.data.*))");
  }
  description.sort_files = sort == Sort::name;
  description.excluded_files = accept_excluded_files(lexer);
  const Name file = lexer.expect_word(Word::pattern, "input sections, an assignment or '}'");
  description.file = file_pattern(file.text);
  if (sort) lexer.expect(")");

  if (lexer.accept("(")) {
    do {
      description.sections.push_back(parse_section_pattern(lexer));
    } while (!lexer.accept(")"));
  } else if (lexer.sees("{") || lexer.sees(":")) {
    fail_at(file.location, "an output section cannot start inside another",
            "close the one before with '}'");
  }
  if (description.keep) lexer.expect(")");
  if (file.text == "CONSTRUCTORS") return std::nullopt;
  return description;
}

std::vector<SectionCommand> parse_commands(Lexer& lexer) {
  std::vector<SectionCommand> commands;
  lexer.expect("{");
  while (!lexer.accept("}")) {
    const Location location = lexer.location();
    if (lexer.accept(";") || lexer.accept(",") || lexer.accept_include()) continue;
    if (lexer.accept_keyword("CREATE_OBJECT_SYMBOLS", Word::pattern)) continue;
    if (std::optional<Assignment> assignment = accept_assignment(lexer)) {
      expect_separator(lexer);
      commands.emplace_back(std::move(*assignment));
    } else if (std::optional<Assertion> assertion = accept_assertion(lexer)) {
      commands.emplace_back(std::move(*assertion));
    } else if (const auto size = lexer.accept_one_of(kDataCommands, Word::pattern)) {
      commands.emplace_back(Data{location, *size, parse_in_parentheses(lexer)});
    } else if (lexer.accept_keyword("FILL", Word::pattern)) {
      lexer.expect("(");
      commands.emplace_back(parse_fill(lexer));
      lexer.expect(")");
    } else if (std::optional<InputSections> description = parse_input_sections(lexer)) {
      commands.emplace_back(std::move(*description));
    }
  }
  return commands;
}

bool accept_elf_type(Lexer& lexer, OutputSection& section) {
  if (!lexer.accept_keyword("TYPE")) return false;
  lexer.expect("=");
  const Location location = lexer.location();
  const std::optional<uint32_t> type = lexer.accept_one_of(kSectionTypes);
  section.elf_type =
      type ? Expression{Operation::number, location, *type} : parse_expression(lexer);
  return true;
}

// A parenthesis here may also start the address.
bool accept_type(Lexer& lexer, OutputSection& section) {
  constexpr std::pair<std::string_view, SectionType> kTypes[] = {
      {"NOLOAD", SectionType::no_load},
      {"DSECT", SectionType::not_allocated},
      {"COPY", SectionType::not_allocated},
      {"INFO", SectionType::not_allocated},
      {"OVERLAY", SectionType::not_allocated}};
  Lexer::Mark start = lexer.mark();
  if (!lexer.accept("(")) return false;
  if (const std::optional<SectionType> type = lexer.accept_one_of(kTypes)) {
    section.type = *type;
  } else if (lexer.accept_keyword("READONLY")) {
    section.read_only = true;
    if (lexer.accept("(")) {
      if (!accept_elf_type(lexer, section)) lexer.fail_expecting("TYPE");
      lexer.expect(")");
    }
  } else if (!accept_elf_type(lexer, section) && !lexer.sees(")")) {
    lexer.go_back(std::move(start));
    return false;
  }
  lexer.expect(")");
  return true;
}

void parse_attributes(Lexer& lexer, OutputSection& section) {
  while (!lexer.sees("{")) {
    const Location location = lexer.location();
    if (lexer.accept_keyword("AT")) {
      section.load_address = parse_in_parentheses(lexer);
    } else if (lexer.accept_keyword("ALIGN")) {
      section.alignment = parse_in_parentheses(lexer);
    } else if (lexer.accept_keyword("ALIGN_WITH_INPUT")) {
      section.align_with_input = true;
    } else if (lexer.accept_keyword("SUBALIGN")) {
      section.input_alignment = parse_in_parentheses(lexer);
    } else if (lexer.accept_keyword("ONLY_IF_RO")) {
      section.constraint = Constraint::only_if_read_only;
    } else if (lexer.accept_keyword("ONLY_IF_RW")) {
      section.constraint = Constraint::only_if_writable;
    } else {
      lexer.fail_expecting("'{'",
                           lexer.sees("(") ? "a type such as (NOLOAD) goes before the colon" : "");
    }
    if (section.alignment && section.align_with_input) {
      fail_at(location, "a section cannot have both ALIGN and ALIGN_WITH_INPUT");
    }
  }
}

Destination parse_destination(Lexer& lexer, bool has_load_address) {
  Destination destination;
  if (lexer.accept(">")) destination.region = lexer.expect_word(Word::name, "a memory region");
  const Location location = lexer.location();
  if (lexer.accept_keyword("AT")) {
    if (!lexer.accept(">")) lexer.fail_expecting("'>'", "AT(address) goes before the '{'");
    destination.load_region = lexer.expect_word(Word::name, "a memory region");
    if (has_load_address) {
      fail_at(location, "the section has both a load address and a load region",
              "keep either AT(address) or AT>region");
    }
  }
  while (lexer.accept(":")) {
    destination.segments.push_back(lexer.expect_word(Word::name, "a segment of PHDRS"));
  }
  if (lexer.accept("=")) destination.fill = parse_fill(lexer);
  lexer.accept(",");
  return destination;
}

OutputSection parse_section_name(Lexer& lexer) {
  Name name = lexer.expect_word(Word::section, "an output section or '}'");
  return {name.location, std::move(name.text)};
}

void warn_of_flags(Lexer& lexer, const OutputSection& discard) {
  for (const SectionCommand& command : discard.commands) {
    const auto* description = std::get_if<InputSections>(&command);
    if (!description || (description->required_flags | description->forbidden_flags) == 0) continue;
    lexer.warn(description->location,
               "this discards only sections with these flags, but GNU ld discards the others too",
               "place the others before /DISCARD/, and leave INPUT_SECTION_FLAGS out");
  }
}

void add_load_symbols(Overlay& overlay, const OutputSection& member) {
  std::string suffix = member.name;
  std::erase_if(suffix, [](uint8_t c) { return !std::isalnum(c) && c != '_'; });
  const Location location = member.location;
  const Expression start{Operation::loadaddr, location, 0, member.name};
  const Expression size{Operation::size_of, location, 0, member.name};
  const Expression stop{Operation::add, location, 0, {}, {start, size}};
  overlay.load_symbols.push_back({location, "__load_start_" + suffix, start, true});
  overlay.load_symbols.push_back({location, "__load_stop_" + suffix, stop, true});
}

}  // namespace

OutputSection parse_output_section(Lexer& lexer) {
  OutputSection section = parse_section_name(lexer);
  if (!accept_type(lexer, section) && !lexer.sees(":") && !lexer.sees("{")) {
    section.address =
        lexer.accept_keyword("BIND") ? parse_in_parentheses(lexer) : parse_expression(lexer);
    accept_type(lexer, section);
  }
  lexer.expect(":");
  parse_attributes(lexer, section);
  section.commands = parse_commands(lexer);
  if (section.discards()) warn_of_flags(lexer, section);
  section.destination = parse_destination(lexer, section.load_address.has_value());
  return section;
}

Overlay parse_overlay(Lexer& lexer) {
  Overlay overlay{lexer.location()};
  lexer.accept_keyword("OVERLAY");
  if (!lexer.sees(":")) overlay.address = parse_expression(lexer);
  lexer.expect(":");
  while (!lexer.accept("{")) {
    if (lexer.accept_keyword("NOCROSSREFS")) {
      overlay.no_cross_references = true;
    } else if (lexer.accept_keyword("AT")) {
      overlay.load_address = parse_in_parentheses(lexer);
    } else if (lexer.accept_keyword("SUBALIGN")) {
      overlay.input_alignment = parse_in_parentheses(lexer);
    } else {
      lexer.fail_expecting("'{'");
    }
  }
  while (!lexer.accept("}")) {
    if (lexer.accept_include()) continue;
    OutputSection member = parse_section_name(lexer);
    if (!lexer.sees("{")) {
      lexer.fail_expecting("'{'", "a member of an OVERLAY has no address, type or colon");
    }
    member.commands = parse_commands(lexer);
    const Location location = lexer.location();
    member.destination = parse_destination(lexer, false);
    if (member.destination.region || member.destination.load_region) {
      fail_at(location, "a member of an OVERLAY has no region of its own",
              "name the region after the overlay's closing brace");
    }
    add_load_symbols(overlay, member);
    overlay.members.push_back(std::move(member));
  }
  overlay.destination = parse_destination(lexer, overlay.load_address.has_value());
  return overlay;
}

}  // namespace piggy::script
