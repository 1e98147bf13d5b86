#include "script/script.h"

#include <fmt/core.h>

#include <algorithm>

#include "script/operators.h"

namespace piggy::script {
namespace {

std::string call_text(const Function& function, const Expression& call) {
  std::string arguments;
  size_t next_operand = 0;
  for (const char kind : function.arguments) {
    if (!arguments.empty()) arguments += ", ";
    arguments += kind == 'n' ? call.name : to_string(call.operands[next_operand++]);
  }
  return fmt::format("{} ({})", function.spelling, arguments);
}

std::string exclusion_text(const std::vector<FilePattern>& files) {
  std::string text;
  for (const FilePattern& file : files) text += (text.empty() ? "" : " ") + to_string(file);
  return text.empty() ? text : fmt::format("EXCLUDE_FILE({}) ", text);
}

std::string sorted_text(Sort sort, const std::string& inner) {
  switch (sort) {
    case Sort::unspecified: return inner;
    case Sort::none: return fmt::format("SORT_NONE({})", inner);
    case Sort::name: return fmt::format("SORT_BY_NAME({})", inner);
    case Sort::alignment: return fmt::format("SORT_BY_ALIGNMENT({})", inner);
    case Sort::init_priority: return fmt::format("SORT_BY_INIT_PRIORITY({})", inner);
    case Sort::name_then_alignment:
      return sorted_text(Sort::name, sorted_text(Sort::alignment, inner));
    case Sort::alignment_then_name:
      return sorted_text(Sort::alignment, sorted_text(Sort::name, inner));
  }
  return inner;
}

struct SymbolFinder {
  std::unordered_set<std::string_view> names;

  void operator()(const Expression& expression) {
    for_each_node(expression, [&](const Expression& node) {
      if (node.operation == Operation::symbol || node.operation == Operation::defined) {
        names.insert(node.name);
      }
    });
  }
  template <class Node>
  void operator()(const std::optional<Node>& node) {
    if (node) (*this)(*node);
  }
  template <class... Nodes>
  void each(const Nodes&... nodes) {
    ((*this)(nodes), ...);
  }
  void operator()(const Assignment& assignment) { each(assignment.value); }
  void operator()(const Assertion& assertion) { each(assertion.check); }
  void operator()(const Data& data) { each(data.value); }
  void operator()(const Fill& fill) { each(fill.value); }
  void operator()(const InputSections&) {}
  void operator()(const Insert&) {}
  void operator()(const OutputSection& section) {
    each(section.address, section.load_address, section.alignment, section.input_alignment,
         section.destination.fill);
    for (const SectionCommand& command : section.commands) std::visit(*this, command);
  }
  void operator()(const Overlay& overlay) {
    each(overlay.address, overlay.load_address, overlay.input_alignment, overlay.destination.fill);
    for (const OutputSection& member : overlay.members) each(member);
  }
};

}  // namespace

std::unordered_set<std::string_view> symbols_read_by(const Script& script) {
  SymbolFinder finder;
  for (const Statement& statement : script.statements) std::visit(finder, statement);
  for (const MemoryRegion& region : script.regions) finder.each(region.origin, region.length);
  for (const Segment& segment : script.segments) finder.each(segment.load_address, segment.flags);
  return std::move(finder.names);
}

bool Script::has_insert() const {
  return std::any_of(statements.begin(), statements.end(), [](const Statement& statement) {
    return std::holds_alternative<Insert>(statement);
  });
}

std::string to_string(const Expression& expression) {
  const auto operand = [&](size_t index) { return to_string(expression.operands[index]); };
  for (const InfixOperator& infix : kInfixOperators) {
    if (infix.operation != expression.operation) continue;
    return fmt::format("({} {} {})", operand(0), infix.spelling, operand(1));
  }
  for (const PrefixOperator& prefix : kPrefixOperators) {
    if (prefix.operation == expression.operation) return std::string(prefix.spelling) + operand(0);
  }
  for (const Function& function : kFunctions) {
    if (function.operation == expression.operation) return call_text(function, expression);
  }
  switch (expression.operation) {
    case Operation::number: return fmt::format("{:#x}", expression.number);
    case Operation::dot: return ".";
    case Operation::sizeof_headers: return "SIZEOF_HEADERS";
    case Operation::max_page_size: return "CONSTANT (MAXPAGESIZE)";
    case Operation::common_page_size: return "CONSTANT (COMMONPAGESIZE)";
    case Operation::conditional:
      return fmt::format("({} ? {} : {})", operand(0), operand(1), operand(2));
    default: return expression.name;
  }
}

std::string to_string(const Assignment& assignment) {
  std::string text = fmt::format("{} = {}", assignment.symbol, to_string(assignment.value));
  if (!assignment.provide) return assignment.hidden ? fmt::format("HIDDEN ({})", text) : text;
  return fmt::format("{} ({})", assignment.hidden ? "PROVIDE_HIDDEN" : "PROVIDE", text);
}

std::string to_string(const FilePattern& pattern) {
  return (pattern.archive ? pattern.archive->text() + ':' : "") + pattern.file.text();
}

std::string to_string(const InputSections& description) {
  std::string file =
      sorted_text(description.sort_files ? Sort::name : Sort::unspecified,
                  exclusion_text(description.excluded_files) + to_string(description.file));
  std::string sections;
  for (const SectionPattern& pattern : description.sections) {
    if (!sections.empty()) sections += ' ';
    sections +=
        sorted_text(pattern.sort, exclusion_text(pattern.excluded_files) + pattern.name.text());
  }
  return sections.empty() ? file : fmt::format("{}({})", file, sections);
}

}  // namespace piggy::script
