#include "link/lto/resolutions.h"

#include <algorithm>

namespace piggy::link::lto {
namespace {

// For each file, its unit; kNone for machine code.
std::vector<uint32_t> deal_to_units(const Loader& loader, const Options& options) {
  const SymbolTable& symbols = loader.so_far().symbols;
  const std::vector<ObjectFile>& files = loader.so_far().inputs.files;
  std::vector<uint32_t> units;
  uint32_t count = 0;
  uint32_t common = kNone;
  for (FileId file = 0; file < files.size(); ++file) {
    const auto is_redirected = [&](SymbolId id) {
      return symbols[id].is_defined() && symbols[id].file == file &&
             (loader.is_assigned_by_script(id) ||
              std::ranges::count(options.wrapped, symbols[id].name) != 0);
    };
    if (files[file].kind != InputFile::Kind::stand_in) {
      units.push_back(kNone);
    } else if (std::ranges::any_of(files[file].globals, is_redirected)) {
      units.push_back(count++);
    } else {
      if (common == kNone) common = count++;
      units.push_back(common);
    }
  }
  return units;
}

// What the options, the script or the linker's own code need.
std::vector<bool> needed_by_the_link(const Objects& objects, const Options& options) {
  const SymbolTable& symbols = objects.symbols;
  std::vector<bool> needed(symbols.size());
  const auto need = [&](std::string_view name) {
    if (const SymbolId id = symbols.find(name); id != kNone) needed[id] = true;
  };
  need(entry_name(options, *objects.script).value_or(kDefaultEntry));
  for (const std::string_view name : script::symbols_read_by(*objects.script)) need(name);
  for (const auto* names : {&options.undefined, &options.required, &options.overlays.handlers,
                            &options.kept_unique, &std::as_const(*objects.script).externs}) {
    for (const std::string& name : *names) need(name);
  }
  for (const std::string& name : options.wrapped) {
    need(name);
    need("__wrap_" + name);
  }
  need(options.init_function);
  need(options.fini_function);
  const bool exports =
      options.keep_exported || (options.import_library && !options.imports_only_gateways);
  for (SymbolId id = 0; id < symbols.size(); ++id) {
    const Symbol& symbol = symbols[id];
    // The overlay manager is linked later, and looks for its hooks by name.
    const bool is_hook = symbol.name.starts_with("piggy_") || symbol.name.starts_with("__piggy_") ||
                         symbol.name == "_ovly_debug_event";
    const bool is_exported = exports && symbol.visibility == elf::Visibility::normal;
    if (options.relocatable || is_hook || is_exported) needed[id] = true;
  }
  return needed;
}

}  // namespace

Resolved resolve(const Loader& loader, const Options& options, const Compiler& compiler,
                 const std::set<SymbolId>& kept) {
  const Objects& objects = loader.so_far();
  const std::vector<ObjectFile>& files = objects.inputs.files;
  const SymbolTable& symbols = objects.symbols;
  const std::vector<uint32_t> unit_of = deal_to_units(loader, options);
  const auto home_of = [&](SymbolId id) {
    return symbols[id].is_defined() ? unit_of[symbols[id].file] : kNone;
  };

  std::vector<bool> needed = needed_by_the_link(objects, options);
  for (const SymbolId id : kept) needed[id] = true;
  for (FileId file = 0; file < files.size(); ++file) {
    for (const SymbolId id : files[file].globals)
      needed[id] = needed[id] || unit_of[file] != home_of(id);
  }

  Resolved resolved;
  const auto resolution_of = [&](FileId file, const IntermediateSymbol& own, SymbolId id) {
    using enum Resolution;
    const Symbol& symbol = symbols[id];
    const bool is_assigned = loader.is_assigned_by_script(id);
    // Under --wrap, a reference means another symbol than it names.
    const bool is_within = home_of(id) == unit_of[file] && symbol.name == own.name && !is_assigned;
    if (!own.is_defined()) {
      if (!symbol.is_defined() && !is_assigned) return undefined;
      return is_within ? found_within : found_in_code;
    }
    if (symbol.file != file) return is_within ? gives_way_within : gives_way_to_code;
    if (needed[id] || is_assigned) return prevails;
    resolved.internal.push_back(id);
    if (!symbol.referenced) resolved.unwanted[file].push_back(id);
    return prevails_within;
  };
  for (FileId file = 0; file < files.size(); ++file) {
    if (unit_of[file] == kNone) continue;
    Resolutions resolutions;
    for (const IntermediateSymbol& own : compiler.symbols_of(files[file])) {
      resolutions.push_back(resolution_of(file, own, files[file].globals[resolutions.size()]));
    }
    if (unit_of[file] == resolved.units.size()) resolved.units.emplace_back();
    resolved.units[unit_of[file]].files.push_back(files[file]);
    resolved.units[unit_of[file]].resolutions.push_back(std::move(resolutions));
  }
  return resolved;
}

}  // namespace piggy::link::lto
