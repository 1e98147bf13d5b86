// --why-live: the answer to "what is that doing in my firmware?"
#include <fmt/core.h>

#include "link/gc.h"
#include "script/pattern.h"

namespace piggy::link {
namespace {

using Kind = Reason::Kind;

std::string_view wording_of(Kind kind) {
  switch (kind) {
    case Kind::reference: return "is used by";
    case Kind::group: return "is in a group with";
    case Kind::describes: return "describes";
    case Kind::entry: return "holds the entry point";
    case Kind::option: return "is kept by an option or by EXTERN";
    case Kind::script: return "is used by the script";
    case Kind::keep: return "is kept by KEEP in the script";
    default: return "is always kept";
  }
}

std::vector<std::string> chain_of_sections(SectionId id, const std::vector<Reason>& reasons,
                                           const Inputs& inputs, const SymbolTable& symbols) {
  std::vector<std::string> lines;
  for (; id != kNone; id = reasons[id].from) {
    const Reason& reason = reasons[id];
    const std::string by =
        reason.symbol == kNone ? "" : demangled(symbols[reason.symbol].name) + " in ";
    lines.push_back(fmt::format("{}{} {}", by, describe(inputs, id), wording_of(reason.kind)));
  }
  return lines;
}

std::vector<std::string> chain_of_files(FileId id, const Inputs& inputs,
                                        const SymbolTable& symbols) {
  std::vector<std::string> lines;
  for (; id != kNone; id = inputs.files[id].wanted_by) {
    const ObjectFile& file = inputs.files[id];
    if (file.wanted_for == kNone) {
      lines.push_back(to_string(file) + " is linked as a whole");
      break;
    }
    lines.push_back(fmt::format("{} supplies {} to{}", to_string(file),
                                demangled(symbols[file.wanted_for].name),
                                file.wanted_by == kNone ? " an option or the script" : ""));
  }
  return lines;
}

Diagnostic explain(const std::string& name, SectionId id, const std::vector<Reason>& reasons,
                   const Inputs& inputs, const SymbolTable& symbols) {
  const InputSection& section = inputs.sections[id];
  if (!section.is_live()) {
    return {Severity::note,
            fmt::format("{} is not in the program", name),
            {describe(inputs, id) +
             (section.fate == Fate::collected ? " is used by nothing" : " is discarded")}};
  }
  const std::string message = fmt::format("{} is in the program because", name);
  if (!reasons.empty()) {
    return {Severity::note, message, chain_of_sections(id, reasons, inputs, symbols)};
  }
  return {Severity::note, message, chain_of_files(section.file, inputs, symbols),
          "--gc-sections leaves out the sections that nothing uses"};
}

}  // namespace

void explain_liveness(const std::string& pattern, const std::vector<Reason>& reasons,
                      const Inputs& inputs, const SymbolTable& symbols, Diagnostics& diagnostics) {
  const script::Pattern wanted(pattern);
  bool found = false;
  const auto consider = [&](std::string_view name, SectionId section) {
    if (section == kNone || name.empty() || name.starts_with('$')) return;
    const std::string plain = demangled(name);
    if (!wanted.matches(name) && !wanted.matches(plain) &&
        !wanted.matches(plain.substr(0, plain.find('(')))) {
      return;
    }
    diagnostics.add(explain(plain, section, reasons, inputs, symbols));
    found = true;
  };
  for (SymbolId id = 0; id < symbols.size(); ++id) consider(symbols[id].name, symbols[id].section);
  for (const ObjectFile& file : inputs.files) {
    for (uint32_t index = 1; index < file.first_global; ++index) {
      consider(file.name_of(file.symbols[index]), file.section_of(index));
    }
  }
  if (!found) diagnostics.note(fmt::format("no linked object defines {}", pattern));
}

}  // namespace piggy::link
