#include "link/lto/optimise.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>
#include <span>

#include "link/lto/resolutions.h"
#include "link/lto/script_wishes.h"

namespace piggy::link::lto {
namespace {

constexpr const char* kWithout = "compile with -ffat-lto-objects, or without -flto";
constexpr const char* kIsStatic = "this piggy is static, so it cannot load the compiler's plug-in";

bool is_stand_in(const InputFile& file) { return file.kind == InputFile::Kind::stand_in; }

void report_namings(const Objects& objects, Diagnostics& diagnostics) {
  std::set<const script::InputSections*> reported;
  for (const ObjectFile& file : objects.inputs.files) {
    const std::optional<Naming> naming =
        is_stand_in(file) ? find_naming(*objects.script, file) : std::nullopt;
    if (!naming || !reported.insert(naming->description).second) continue;
    const bool is_overlay = std::ranges::any_of(objects.script->statements, [&](const auto& each) {
      const auto* overlay = std::get_if<script::Overlay>(&each);
      return overlay && std::ranges::any_of(overlay->members, [&](const auto& member) {
               return &member == naming->output;
             });
    });
    diagnostics.add(script::diagnose(
        is_overlay ? Severity::warning : Severity::note, naming->description->location,
        fmt::format(
            "after link-time optimisation, no pattern can tell the code of {} from the rest",
            to_string(file)),
        "name a section in its source, or compile that file with -fno-lto or -ffat-lto-objects"));
  }
}

// The compiler's objects take the place of the first stand-in.
std::vector<InputFile> with_objects(const std::vector<InputFile>& files,
                                    const std::vector<InputFile>& objects) {
  std::vector<InputFile> all;
  std::vector<FileId> new_ids;
  const FileId first = std::ranges::find_if(files, is_stand_in) - files.begin();
  for (const InputFile& file : files) {
    if (new_ids.size() == first) all.insert(all.end(), objects.begin(), objects.end());
    new_ids.push_back(!is_stand_in(file) ? all.size() : objects.empty() ? kNone : first);
    if (!is_stand_in(file)) all.push_back(file);
  }
  for (InputFile& file : all) {
    if (file.wanted_by != kNone) file.wanted_by = new_ids[file.wanted_by];
  }
  return all;
}

// Calls `visit(name, section)` for each symbol that lies in a section of the objects.
template <class Visit>
void for_each_definition(const std::vector<InputFile>& objects, Visit visit) {
  for (const InputFile& each : objects) {
    const Object object = read_object(each, {.keeps_debug_information = false});
    for (uint32_t index = 1; index < object.file.symbols.size(); ++index) {
      const SectionId section = object.file.section_of(index);
      if (section != kNone)
        visit(object.file.name_of(object.file.symbols[index]), object.sections[section]);
    }
  }
}

// Nothing refers to a table such as the vectors, and the compiler drops it unless it is marked as
// used. So the files in which KEEP may have meant what is gone are compiled again to see.
std::vector<SymbolId> lost_to_keep(const Objects& objects, const Resolved& resolved,
                                   const Compiled& compiled, Compiler& compiler) {
  std::set<SymbolId> left;
  for_each_definition(compiled.objects, [&](std::string_view name, const InputSection&) {
    left.insert(objects.symbols.find(name.substr(0, name.find(".lto_priv"))));
  });
  const KeptSections kept(*objects.script);
  Unit suspects;
  std::set<SymbolId> gone;
  for (const auto& [id, symbols] : resolved.unwanted) {
    const ObjectFile& file = objects.inputs.files[id];
    const auto is_gone = [&](SymbolId symbol) { return !left.contains(symbol); };
    if (std::ranges::none_of(symbols, is_gone) || !kept.may_be_used_by(file)) continue;
    std::ranges::copy_if(symbols, std::inserter(gone, gone.end()), is_gone);
    suspects.files.push_back(file);
    Resolutions& resolutions = suspects.resolutions.emplace_back();
    for (const IntermediateSymbol& symbol : compiler.symbols_of(file)) {
      const SymbolId global = file.globals[resolutions.size()];
      const bool is_own = objects.symbols[global].file == id;
      resolutions.push_back(!symbol.is_defined()    ? Resolution::found_in_code
                            : !is_own               ? Resolution::gives_way_to_code
                            : gone.contains(global) ? Resolution::prevails
                                                    : Resolution::prevails_within);
    }
  }
  std::vector<SymbolId> lost;
  if (suspects.files.empty()) return lost;
  for_each_definition(compiler.compile(suspects).objects,
                      [&](std::string_view name, const InputSection& section) {
                        const SymbolId id = objects.symbols.find(name);
                        if (gone.contains(id) && kept.contains(section.name)) lost.push_back(id);
                      });
  return lost;
}

// What the compiler's objects, or the archive members that came for them, need of intermediate
// code.
std::vector<SymbolId> wanted_late(const Objects& objects, const std::vector<SymbolId>& internal) {
  std::vector<SymbolId> wanted;
  std::ranges::copy_if(internal, std::back_inserter(wanted), [&](SymbolId id) {
    return objects.symbols[id].referenced && !objects.symbols[id].is_defined();
  });
  for (const ObjectFile& file : objects.inputs.files) {
    if (is_stand_in(file) && file.wanted_for != kNone) wanted.push_back(file.wanted_for);
  }
  return wanted;
}

Compiled compile_all(const std::vector<Unit>& units, Compiler& compiler) {
  Compiled all;
  for (const Unit& unit : units) {
    const Compiled& more = compiler.compile(unit);
    all.objects.insert(all.objects.end(), more.objects.begin(), more.objects.end());
    all.messages.insert(all.messages.end(), more.messages.begin(), more.messages.end());
    all.archives = more.archives;
  }
  return all;
}

// The plug-in does not say which functions the non-secure world may call, and would drop them. So a
// secure program is first compiled with everything kept.
std::set<SymbolId> find_entry_functions(const Loader& loader, const Options& options,
                                        Compiler& compiler) {
  const SymbolTable& symbols = loader.so_far().symbols;
  std::set<SymbolId> all;
  for (SymbolId id = 0; id < symbols.size(); ++id) all.insert(all.end(), id);
  std::set<SymbolId> found;
  const Compiled compiled = compile_all(resolve(loader, options, compiler, all).units, compiler);
  for_each_definition(compiled.objects, [&](std::string_view name, const InputSection&) {
    if (name.starts_with(arm::kSecureEntryPrefix))
      found.insert(symbols.find(name.substr(arm::kSecureEntryPrefix.size())));
  });
  found.erase(kNone);
  return found;
}

}  // namespace

Object admit(Object object, const script::Script& script, const Options& options,
             Compiler* compiler) {
  const bool has_plugin = compiler != nullptr && compiler->has_plugin_for(object);
  const bool has_code = object.file.intermediate == Intermediate::fat;
  if (has_code && find_naming(script, object.file)) return object;
  try {
    auto stand_in =
        has_plugin && can_load_plugins() ? compiler->stand_in_for(object.file) : std::nullopt;
    if (stand_in) return std::move(*stand_in);
  } catch (const Unsupported&) {
    if (!has_code) throw;
  }
  if (has_code || (options.relocatable && object.file.intermediate == Intermediate::slim))
    return object;

  const bool is_llvm = object.file.intermediate == Intermediate::bitcode;
  const std::string what = fmt::format("{} holds only {}", to_string(object.file),
                                       is_llvm ? "LLVM bitcode" : "GCC's intermediate code");
  if (!can_load_plugins()) {
    throw Unsupported(
        fmt::format("{}, and {}", what, kIsStatic),
        fmt::format("use a piggy that is built without PIGGY_STATIC, or {}", kWithout));
  }
  if (has_plugin)
    throw Error(what + ", which the plug-in of this link cannot read",
                "compile and link with one compiler");
  if (is_llvm) {
    throw Unsupported(what + ", and clang's plug-in LLVMgold.so is not beside clang",
                      "name it with -plugin, or compile without -flto");
  }
  throw Error(what + ", and the link has no plug-in to compile it",
              fmt::format("link through gcc, or {}", kWithout));
}

void optimise(Loader& loader, const Options& options, Compiler* compiler,
              const Diagnostics& at_first, Diagnostics& diagnostics) {
  const Objects& objects = loader.so_far();
  if (options.plugin && !can_load_plugins() &&
      std::ranges::count(objects.inputs.files, Intermediate::fat, &ObjectFile::intermediate) != 0) {
    diagnostics.note(fmt::format("{}; fat objects are linked by their machine code", kIsStatic));
  }
  if (std::ranges::none_of(objects.inputs.files, is_stand_in)) return;
  std::vector<InputFile> files(objects.inputs.files.begin(), objects.inputs.files.end());
  std::set<SymbolId> kept;
  if (options.imports_only_gateways && !diagnostics.has_errors())
    kept = find_entry_functions(loader, options, *compiler);
  // Each round keeps more symbols or has more files than the last, so this ends.
  for (; !diagnostics.has_errors(); loader.restart(files, {})) {
    const Resolved resolved = resolve(loader, options, *compiler, kept);
    const Compiled compiled = compile_all(resolved.units, *compiler);
    std::vector<SymbolId> missing = lost_to_keep(objects, resolved, compiled, *compiler);
    diagnostics = at_first;
    if (missing.empty()) {
      for (const Diagnostic& message : compiled.messages) diagnostics.add(message);
      report_namings(objects, diagnostics);
      loader.restart(with_objects(files, compiled.objects), resolved.internal);
      const size_t early = objects.inputs.files.size();
      loader.search_again(compiled.archives);
      missing = wanted_late(objects, resolved.internal);
      for (const InputFile& late : std::span(objects.inputs.files).subspan(early)) {
        files.emplace_back(late).wanted_by = kNone;
      }
      if (missing.empty()) return;
    }
    kept.insert(missing.begin(), missing.end());
  }
}

}  // namespace piggy::link::lto
