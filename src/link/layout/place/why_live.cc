// --why-live: the answer to "what is that doing in my firmware?"
#include <fmt/core.h>

#include "link/layout/place/gc.h"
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

// Chains soon run together. Each link is shown once, and a later chain ends where it meets one.
class Explainer {
 public:
  Explainer(const std::vector<Reason>& reasons, const Inputs& inputs, const SymbolTable& symbols)
      : reasons_(reasons),
        inputs_(inputs),
        symbols_(symbols),
        shown_(reasons.empty() ? inputs.files.size() : reasons.size()) {}

  Diagnostic explain(const std::string& name, SectionId id) {
    const InputSection& section = inputs_.sections[id];
    if (!section.is_live()) {
      return {Severity::note,
              fmt::format("{} is not in the program", name),
              {describe(inputs_, id) +
               (section.fate == Fate::collected ? " is used by nothing" : " is discarded")}};
    }
    const std::string message = fmt::format("{} is in the program because", name);
    if (!reasons_.empty()) return {Severity::note, message, chain_of_sections(id)};
    return {Severity::note, message, chain_of_files(section.file),
            std::exchange(advice_, std::string())};
  }

 private:
  std::vector<std::string> chain_of_sections(SectionId id) {
    std::vector<std::string> lines;
    for (; id != kNone; id = reasons_[id].from) {
      const Reason& reason = reasons_[id];
      const std::string by =
          reason.symbol == kNone ? "" : demangled(symbols_[reason.symbol].name) + " in ";
      const bool is_known = shown_[id] && reason.from != kNone;
      lines.push_back(fmt::format("{}{} {}", by, describe(inputs_, id),
                                  is_known ? kShownAbove : wording_of(reason.kind)));
      if (is_known) break;
      shown_[id] = true;
    }
    return lines;
  }

  std::vector<std::string> chain_of_files(FileId id) {
    std::vector<std::string> lines;
    for (; id != kNone; id = inputs_.files[id].wanted_by) {
      const ObjectFile& file = inputs_.files[id];
      if (file.wanted_for == kNone || shown_[id]) {
        lines.push_back(fmt::format("{} {}", to_string(file),
                                    shown_[id] ? kShownAbove : "is linked as a whole"));
        break;
      }
      shown_[id] = true;
      lines.push_back(fmt::format("{} supplies {} to{}", to_string(file),
                                  demangled(symbols_[file.wanted_for].name),
                                  file.wanted_by == kNone ? " an option or the script" : ""));
    }
    return lines;
  }

  static constexpr std::string_view kShownAbove = "stays, as shown above";

  const std::vector<Reason>& reasons_;
  const Inputs& inputs_;
  const SymbolTable& symbols_;
  std::vector<bool> shown_;  // sections or, without garbage collection, files
  std::string advice_ = "--gc-sections leaves out the sections that nothing uses";
};

}  // namespace

void explain_liveness(const std::vector<std::string>& patterns, const std::vector<Reason>& reasons,
                      const Inputs& inputs, const SymbolTable& symbols, Diagnostics& diagnostics) {
  Explainer explainer(reasons, inputs, symbols);
  for (const std::string& pattern : patterns) {
    const script::Pattern wanted(pattern);
    bool found = false;
    const auto consider = [&](std::string_view name, SectionId section) {
      if (section == kNone || name.empty() || arm::is_mapping_symbol(name)) return;
      const std::string plain = demangled(name);
      if (!wanted.matches(name) && !wanted.matches(plain) &&
          !wanted.matches(plain.substr(0, plain.find('(')))) {
        return;
      }
      diagnostics.add(explainer.explain(plain, section));
      found = true;
    };
    for (SymbolId id = 0; id < symbols.size(); ++id)
      consider(symbols[id].name, symbols[id].section);
    for (const ObjectFile& file : inputs.files) {
      for (uint32_t index = 1; index < file.first_global; ++index) {
        consider(file.name_of(file.symbols[index]), file.section_of(index));
      }
    }
    if (!found) diagnostics.note(fmt::format("no linked object defines {}", pattern));
  }
}

}  // namespace piggy::link
