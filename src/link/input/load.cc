#include "link/input/load.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "base/limits.h"
#include "base/pages.h"
#include "base/parallel.h"
#include "elf/blob.h"
#include "elf/reader.h"
#include "link/input/archive_search.h"
#include "link/input/library.h"
#include "link/input/resolve.h"
#include "script/parser.h"

namespace piggy::link {

class Loader::Reading {
  using Kind = InputArgument::Kind;

  // How much a Script held at some moment. Two of them enclose what one file added.
  struct ScriptMark {
    size_t statements = 0;
    size_t inputs = 0;
    size_t externs = 0;
  };

  // An argument, and what has been read for it ahead of its turn.
  struct Step {
    const InputArgument* argument = nullptr;
    ScriptMark from = {};
    ScriptMark to = {};
    std::optional<FoundFile> file = {};
    std::optional<Object> object = {};
    bool is_data = false;
    bool is_read = false;
  };

 public:
  Reading(const Options& options, const FileReader& read, AdmitUnder admit, script::Script& script,
          Inputs& inputs, SymbolTable& symbols, Diagnostics& diagnostics)
      : options_(options),
        script_(script),
        inputs_(inputs),
        symbols_(symbols),
        finder_(options, script, read),
        mode_{options.strip == Strip::nothing, options.relocatable},
        admit_([admit = std::move(admit), &script](Object object) {
          return admit(std::move(object), script);
        }),
        resolver_(options, admit_, inputs, symbols, diagnostics),
        archives_(resolver_, inputs, symbols) {}

  void read_all() {
    for (const InputArgument& argument : options_.inputs) steps_.push_back({&argument});
    script_.wrapped.insert(options_.wrapped.begin(), options_.wrapped.end());
    read_scripts();
    parallel_for(steps_.size(), options_.threads, [&](size_t at) { open_ahead(steps_[at]); });
    reserve_memory();

    if (const auto entry = entry_name(options_, script_)) resolver_.want(*entry);
    for (const auto* names :
         {&options_.undefined, &options_.required, &std::as_const(script_).externs}) {
      for (const std::string& name : *names) resolver_.want(name);
    }
    if (script_.startup) add_named(*script_.startup);
    take_steps();
    if (inputs_.paths.empty()) throw UsageError("there are no input files");
  }

  void add_own(Object object) { resolver_.add(std::move(object)); }

  bool is_assigned(SymbolId id) const { return resolver_.is_assigned(id); }

  void restart(const std::vector<InputFile>& files, std::span<const SymbolId> withheld) {
    std::vector<std::optional<Object>> objects(files.size());
    parallel_for(files.size(), options_.threads, [&](size_t at) {
      if (files[at].kind != InputFile::Kind::addresses) objects[at] = read_object(files[at], mode_);
    });
    resolver_.restart(withheld);
    for (size_t at = 0; at < files.size(); ++at) {
      std::optional<Object>& object = objects[at];
      object ? resolver_.add(std::move(*object)) : resolver_.add_addresses(files[at]);
    }
  }

  void search_again(const std::vector<std::string>& archives) {
    archives_.search_again();
    for (const std::string& name : archives) {
      const FoundFile file =
          name.starts_with("-l") ? finder_.library(name.substr(2)) : finder_.at(name);
      if (!is_opened(file.path)) add_found(file, false);
    }
    archives_.search_again();
  }

  MissedSymbols finish() {
    if (!options_.relocatable || options_.allocate_commons || script_.force_common_allocation) {
      resolver_.allocate_commons();
    }
    inputs_.files.push_back({{.name = "linker stubs"}});
    return missed_symbols();
  }

 private:
  ScriptMark mark() const {
    return {script_.statements.size(), script_.inputs.size(), script_.externs.size()};
  }

  void parse(const FoundFile& file) {
    script::parse(script_, {file.path, std::string(file.content.bytes().text())},
                  finder_.folders());
  }

  void read_scripts() {
    bool has_script = false;
    for (Step& step : steps_) {
      step.from = mark();
      if (step.argument->kind == Kind::script) {
        parse(finder_.here_or_in_folders(step.argument->text));
        has_script = true;
      } else if (step.argument->kind == Kind::definition) {
        script::parse_definition(script_, step.argument->text);
      }
      step.to = mark();
    }
    if (has_script && !script_.has_insert()) return;

    static const InputArgument kDefaultScript{.kind = Kind::script};
    const ScriptMark from = mark();
    if (options_.default_script) {
      parse(finder_.here_or_in_folders(*options_.default_script));
    } else {
      script::parse(script_, default_script(default_script_for(options_)));
    }
    steps_.push_back({&kDefaultScript, from, mark()});
  }

  bool script_takes_data() const {
    return script_.input_format && script_.input_format->text == "binary";
  }

  void open_ahead(Step& step) const {
    step.is_data = step.argument->binary || script_takes_data();
    if (step.argument->kind == Kind::file)
      step.file = finder_.at(finder_.under_sysroot(step.argument->text));
  }

  void read_ahead(Step& step) const {
    if (!step.file || step.argument->symbols_only || std::exchange(step.is_read, true)) return;
    step.object = object_in(*step.file, step.is_data);
  }

  static ByteView elf_bytes(const Step& step) {
    return step.file && elf::is_elf(step.file->content.bytes()) ? step.file->content.bytes()
                                                                : ByteView();
  }

  // A large link would spend a quarter of its time on faults of small pages, and on copying lists
  // as they grow. Room that stays unused is never touched, and costs nothing.
  void reserve_memory() {
    using Header = elf::FileHeader<elf::Little32>;
    constexpr uint64_t kLarge = 16 * kMiB;
    constexpr uint64_t kMemoryPerByte = 8;
    uint64_t size = 0;
    size_t sections = 0;
    for (const Step& step : steps_) {
      const ByteView bytes = elf_bytes(step);
      size += bytes.size();
      if (bytes.holds(0, sizeof(Header))) sections += bytes.read<Header>(0).section_count;
    }
    if (size >= kLarge) prepare_heap(std::min(kMemoryPerByte * size, 2048 * kMiB));
    inputs_.sections.reserve(sections);
    symbols_.reserve(sections / 4);
  }

  static std::span<Step> first_batch(std::span<Step> steps) {
    constexpr size_t kBatchBytes = 2 * kMiB;
    constexpr size_t kFewestSteps = 16;
    size_t count = 0;
    for (size_t size = 0; count < steps.size() && (size < kBatchBytes || count < kFewestSteps);
         ++count) {
      size += elf_bytes(steps[count]).size();
    }
    return steps.first(count);
  }

  // While one thread takes a batch of objects, the others read the next into the memory of the
  // last.
  void take_steps() {
    std::span<Step> batch;
    for (std::span<Step> rest = steps_; !batch.empty() || !rest.empty();
         rest = rest.subspan(batch.size())) {
      const auto take_batch = [&] {
        for (Step& step : std::exchange(batch, {})) take(step);
      };
      // A script may name any file.
      if (!std::ranges::all_of(batch, [](const Step& step) { return step.object.has_value(); }))
        take_batch();
      const std::span<Step> next = first_batch(rest);
      parallel_for(1 + next.size(), options_.threads,
                   [&](size_t at) { at == 0 ? take_batch() : read_ahead(next[at - 1]); });
      batch = next;
    }
  }

  // Nothing for an archive or a script.
  std::optional<Object> object_in(const FoundFile& file, bool is_data) const {
    FileContent content = file.content;
    if (is_data) {
      content = FileContent(elf::write_object(elf::gnu_blob_object(file.path), content.bytes()));
    }
    const ByteView bytes = content.bytes();
    if (elf::is_archive(bytes) || !looks_compiled(bytes)) return std::nullopt;
    return read_object(
        {file.path, "", content, bytes, is_data ? InputFile::Kind::data : InputFile::Kind::object},
        mode_);
  }

  void take(Step& step) {
    const InputArgument& argument = *step.argument;
    switch (argument.kind) {
      case Kind::file: return take_file(step);
      case Kind::library: return add_found(finder_.library(argument.text), argument.whole_archive);
      case Kind::script:
      case Kind::definition: return follow_script(step.from, step.to, argument.whole_archive);
      case Kind::start_group: return archives_.start_group();
      case Kind::end_group: return archives_.end_group();
    }
  }

  void take_file(Step& step) {
    if (!step.file) return;
    read_ahead(step);
    const FoundFile file = *std::exchange(step.file, std::nullopt);
    if (step.argument->symbols_only) {
      inputs_.paths.push_back(file.path);
      resolver_.add_addresses(
          {file.path, "", file.content, file.content.bytes(), InputFile::Kind::addresses});
    } else {
      add(file, std::exchange(step.object, std::nullopt), step.argument->whole_archive);
    }
  }

  void add_found(const FoundFile& file, bool whole_archive) {
    add(file, object_in(file, script_takes_data()), whole_archive);
  }

  void add(const FoundFile& file, std::optional<Object> object, bool whole_archive) {
    inputs_.paths.push_back(file.path);
    if (object) return resolver_.add(std::move(*object));
    if (!elf::is_archive(file.content.bytes())) return add_script(file, whole_archive);

    Library& library =
        libraries_.try_emplace(file.path, file, finder_, mode_, admit_).first->second;
    whole_archive ? archives_.take_all(library, options_.threads) : archives_.search(library);
  }

  // Any other file is a script that adds to the main one.
  void add_script(const FoundFile& file, bool whole_archive) {
    if (!open_scripts_.insert(file.path).second || open_scripts_.size() > script::kMaxNesting) {
      throw Error(fmt::format("{}: the script names itself as an input", file.path));
    }
    if (file.content.bytes().empty()) {
      throw Error(fmt::format("{}: the file is empty", file.path), "build it again");
    }
    const ScriptMark from = mark();
    try {
      parse(file);
    } catch (const Error& error) {
      throw Error(error.diagnostic().message,
                  fmt::format("{} is neither an object nor an archive, so it was read as a script",
                              file.path),
                  error.diagnostic().details);
    }
    follow_script(from, mark(), whole_archive);
    open_scripts_.erase(file.path);
  }

  // Loading may add to the script, so nothing of it is held by reference meanwhile.
  void follow_script(ScriptMark from, ScriptMark to, bool whole_archive) {
    for (size_t at = from.externs; at < to.externs; ++at) resolver_.want(script_.externs[at]);
    for (size_t at = from.inputs; at < to.inputs; ++at) {
      const script::InputFiles command = script_.inputs[at];
      if (command.group) archives_.start_group();
      for (const script::Name& name : command.files) add_named(name, whole_archive);
      if (command.group) archives_.end_group();
    }
    std::vector<script::Name> mentioned;
    for (size_t at = from.statements; at < to.statements; ++at) {
      const script::Statement& statement = script_.statements[at];
      if (const auto* assignment = std::get_if<script::Assignment>(&statement)) {
        note(*assignment);
      } else if (const auto* section = std::get_if<script::OutputSection>(&statement)) {
        note(*section, mentioned);
      } else if (const auto* overlay = std::get_if<script::Overlay>(&statement)) {
        for (const script::OutputSection& member : overlay->members) note(member, mentioned);
      }
    }
    for (const script::Name& name : mentioned) add_mentioned(name);
  }

  void add_named(const script::Name& name, bool whole_archive = false) {
    const std::string& script = name.location.source->name;
    const auto find = [&] {
      return finder_.named_by(script, open_scripts_.contains(script), name.text);
    };
    add_found(within(to_string(name.location), find), whole_archive);
  }

  bool is_opened(const std::string& path) {
    while (indexed_paths_ < inputs_.paths.size()) opened_.insert(inputs_.paths[indexed_paths_++]);
    return opened_.contains(path);
  }

  Step* step_for(const std::string& path) {
    if (step_of_.empty()) {
      for (Step& step : steps_) step_of_.try_emplace(step.file ? step.file->path : "", &step);
    }
    const auto found = step_of_.find(path);
    return found != step_of_.end() ? found->second : nullptr;
  }

  // A pattern without wildcards names a file, which is linked from here on.
  void add_mentioned(const script::Name& name) {
    if (is_opened(name.text) || !mentioned_.insert(name.text).second) return;
    if (Step* step = step_for(name.text)) return take_file(*step);
    try {
      const FoundFile file = finder_.here_or_in_folders(name.text);
      if (!is_opened(file.path)) add_found(file, false);
    } catch (const Error& error) {
      script::fail_at(
          name.location, error.what(),
          fmt::format("to match a file in any folder or archive, write *{}", name.text));
    }
  }

  void note(const script::OutputSection& section, std::vector<script::Name>& mentioned) {
    for (const script::SectionCommand& command : section.commands) {
      if (const auto* assignment = std::get_if<script::Assignment>(&command)) note(*assignment);
      const auto* description = std::get_if<script::InputSections>(&command);
      if (description != nullptr && !description->file.archive &&
          description->file.file.is_literal()) {
        mentioned.push_back({description->file.file.text(), description->location});
      }
    }
  }

  // Later archives supply what an assignment reads, and not what it defines.
  void note(const script::Assignment& assignment) {
    if (assignment.provide) return;
    bool reads_itself = false;
    script::for_each_node(assignment.value, [&](const script::Expression& node) {
      reads_itself |= node.name == assignment.symbol;
    });
    want_symbols_of(assignment.value);
    if (!assignment.moves_dot() && !reads_itself) resolver_.expect_from_script(assignment.symbol);
  }

  void want_symbols_of(const script::Expression& expression) {
    if (expression.operation == script::Operation::symbol) resolver_.want(expression.name);
    if (expression.operation == script::Operation::conditional) return;
    for (const script::Expression& operand : expression.operands) want_symbols_of(operand);
  }

  MissedSymbols missed_symbols() const {
    MissedSymbols missed;
    for (SymbolId id = 0; id < symbols_.size(); ++id) {
      if (symbols_[id].is_defined() || !resolver_.wants(id)) continue;
      if (const Library* library = archives_.offering(symbols_[id].name))
        missed[id] = library->path();
    }
    return missed;
  }

  const Options& options_;
  script::Script& script_;
  Inputs& inputs_;
  SymbolTable& symbols_;
  const FileFinder finder_;
  const ReadMode mode_;
  const Admit admit_;
  Resolver resolver_;
  ArchiveSearch archives_;

  std::vector<Step> steps_;
  std::map<std::string, Library> libraries_;
  std::unordered_map<std::string, Step*> step_of_;  // by path; made when a pattern names a file
  std::unordered_set<std::string> opened_;          // the first `indexed_paths_` of inputs_.paths
  size_t indexed_paths_ = 0;
  std::set<std::string> open_scripts_;
  std::set<std::string> mentioned_;
};

Loader::Loader(const Options& options, const FileReader& read, AdmitUnder admit,
               Diagnostics& diagnostics)
    : objects_{std::make_unique<script::Script>()},
      reading_(std::make_unique<Reading>(options, read, std::move(admit), *objects_.script,
                                         objects_.inputs, objects_.symbols, diagnostics)) {
  reading_->read_all();
}

Loader::~Loader() = default;

bool Loader::is_assigned_by_script(SymbolId id) const { return reading_->is_assigned(id); }

void Loader::restart(const std::vector<InputFile>& files, std::span<const SymbolId> withheld) {
  reading_->restart(files, withheld);
}

void Loader::search_again(const std::vector<std::string>& archives) {
  reading_->search_again(archives);
}

void Loader::add(Object object) { reading_->add_own(std::move(object)); }

Objects Loader::finish() && {
  objects_.missed = reading_->finish();
  return std::move(objects_);
}

DefaultScript default_script_for(const Options& options) {
  if (options.relocatable) return DefaultScript::partial;
  return options.position_independent ? DefaultScript::movable : DefaultScript::fixed;
}

std::optional<std::string> entry_name(const Options& options, const script::Script& script) {
  if (options.entry || !script.entry) return options.entry;
  return script.entry->text;
}

}  // namespace piggy::link
