#include "link/lto/compiler.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <optional>

#include "base/process.h"
#include "link/input/made_object.h"

namespace piggy::link::lto {
namespace {

// For bare metal, clang names no plug-in: it expects lld. Its own lies beside its folder.
std::optional<std::string> find_clangs_plugin() {
  std::vector<std::string> compilers = programs_named("clang");
  compilers.insert(compilers.begin(), fmt::format("/proc/{}/exe", getppid()));
  for (const std::string& compiler : compilers) {
    std::error_code missing;
    const std::filesystem::path program = std::filesystem::canonical(compiler, missing);
    if (!program.filename().native().starts_with("clang")) continue;
    for (const char* folder : {"lib", "lib64"}) {
      const std::filesystem::path path =
          program.parent_path().parent_path() / folder / "LLVMgold.so";
      if (exists(path, missing)) return path;
    }
  }
  return std::nullopt;
}

// A definition is absolute, with a `number` that no other file has, so that two of them clash.
SymbolEntry entry_for(const IntermediateSymbol& symbol, uint32_t number) {
  constexpr elf::Visibility kVisibilities[] = {elf::Visibility::normal, elf::Visibility::protected_,
                                               elf::Visibility::internal, elf::Visibility::hidden};
  const bool is_common = symbol.kind == SymbolKind::common;
  const bool is_weak =
      symbol.kind == SymbolKind::weakly_defined || symbol.kind == SymbolKind::weakly_wanted;
  return {.value = is_common ? 1 : number,
          .size = static_cast<uint32_t>(symbol.size),
          .info = elf::symbol_info(is_weak ? elf::Binding::weak : elf::Binding::global,
                                   elf::SymbolType::none),
          .other = static_cast<uint8_t>(kVisibilities[static_cast<int>(symbol.visibility) & 3]),
          .section = is_common             ? elf::kCommonIndex
                     : symbol.is_defined() ? elf::kAbsoluteIndex
                                           : elf::kUndefinedIndex};
}

// What the other process hands back is a list of these, each followed by its text and its bytes.
struct Part {
  enum class Kind : uint8_t { object, archive, message } kind;
  Severity severity;
  size_t text_size;
  size_t bytes_size;
};

void write_result(const Compiled& compiled, const MemoryFile& file) {
  const auto put = [&](Part::Kind kind, std::string_view text, ByteView bytes = {},
                       Severity severity = {}) {
    const Part part{kind, severity, text.size(), bytes.size()};
    file.write({reinterpret_cast<const uint8_t*>(&part), sizeof part});
    file.write(ByteView(text));
    file.write(bytes);
  };
  for (const InputFile& object : compiled.objects)
    put(Part::Kind::object, object.name, object.bytes);
  for (const std::string& archive : compiled.archives) put(Part::Kind::archive, archive);
  for (const Diagnostic& each : compiled.messages)
    put(Part::Kind::message, each.message, {}, each.severity);
}

Compiled read_result(const FileContent& result) {
  Compiled compiled;
  for (ByteView rest = result.bytes(); !rest.empty();) {
    Part part{};
    std::memcpy(&part, rest.slice(0, sizeof part).data(), sizeof part);
    const std::string text(rest.slice(sizeof part, part.text_size).text());
    const ByteView bytes = rest.slice(sizeof part + part.text_size, part.bytes_size);
    rest = rest.from(sizeof part + part.text_size + part.bytes_size);
    if (part.kind == Part::Kind::object) {
      compiled.objects.push_back(
          {text, "", result, {bytes.data(), bytes.size()}, InputFile::Kind::optimised});
    } else if (part.kind == Part::Kind::archive) {
      compiled.archives.push_back(text);
    } else if (part.severity == Severity::error) {
      throw Error(text);
    } else {
      compiled.messages.push_back({part.severity, text});
    }
  }
  return compiled;
}

}  // namespace

Compiler::Identity Compiler::identity_of(const InputFile& file) {
  return {file.archive, file.name, file.bytes.data() - file.content.bytes().data()};
}

bool Compiler::has_plugin_for(const Object& object) {
  if (!plugin_path_) plugin_path_ = options_.plugin;
  if (!plugin_path_ && object.file.intermediate == Intermediate::bitcode)
    plugin_path_ = find_clangs_plugin();
  return plugin_path_.has_value();
}

std::optional<Object> Compiler::stand_in_for(const InputFile& file) {
  auto found = known_.find(identity_of(file));
  if (found == known_.end()) {
    if (!reader_) reader_ = std::make_unique<Plugin>(plugin_path_.value_or(""), options_);
    auto symbols = reader_->claim(file);
    if (!symbols) return std::nullopt;
    found = known_
                .emplace(identity_of(file),
                         Known{std::move(*symbols), static_cast<uint32_t>(known_.size())})
                .first;
  }
  std::vector<NamedSymbol> globals;
  for (const IntermediateSymbol& symbol : found->second.symbols) {
    globals.push_back({symbol.name, entry_for(symbol, found->second.number)});
  }
  Object object = make_object(file, {}, {}, globals);
  object.file.kind = InputFile::Kind::stand_in;
  return object;
}

const std::vector<IntermediateSymbol>& Compiler::symbols_of(const InputFile& file) const {
  return known_.at(identity_of(file)).symbols;
}

const Compiled& Compiler::compile(const Unit& unit) {
  std::vector<std::pair<Identity, Resolutions>> key;
  for (size_t index = 0; index < unit.files.size(); ++index) {
    key.emplace_back(identity_of(unit.files[index]), unit.resolutions[index]);
  }
  if (const auto found = compiled_.find(key); found != compiled_.end()) return found->second;

  const std::optional<FileContent> result = run_apart([&](const MemoryFile& file) {
    try {
      write_result(compile_here(unit), file);
    } catch (const Error& error) {
      write_result({.messages = {error.diagnostic()}}, file);
    }
  });
  if (!result) throw Error("the compiler has ended abruptly during link-time optimisation");
  return compiled_[key] = read_result(*result);
}

Compiled Compiler::compile_here(const Unit& unit) {
  std::unique_ptr<Plugin> plugin = std::move(reader_);
  if (!plugin || !plugin->has_claimed_just(unit.files)) {
    plugin = std::make_unique<Plugin>(plugin_path_.value_or(""), options_);
    for (const InputFile& file : unit.files) {
      if (!plugin->claim(file))
        throw Error(to_string(file) + ": the file has changed during the link");
    }
  }
  return plugin->compile(unit.resolutions);
}

}  // namespace piggy::link::lto
