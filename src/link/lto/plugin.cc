#include "link/lto/plugin.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/auxv.h>

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <list>
#include <set>
#include <span>
#include <utility>

#include "base/process.h"
#include "elf/archive.h"

namespace piggy::link::lto {
namespace {

// The callbacks have no argument for these. Only the first thread may throw through the plug-in.
Plugin* running = nullptr;
thread_local bool may_throw = false;

void run_as(Plugin* plugin) {
  running = plugin;
  may_throw = true;
}

// It is never unloaded, as its threads and exit handlers may outlive its work.
void* load_fresh(const std::string& path) {
  static std::set<std::string> loaded;
  static std::list<MemoryFile> copies;
  const bool is_first = !loaded.contains(path);
  if (!is_first) copies.emplace_back().write(read_file(path).bytes());
  // A debugger would take /dev/fd for its own.
  void* library = dlopen(
      (is_first ? path : fmt::format("/proc/{}/fd/{}", getpid(), copies.back().number())).c_str(),
      RTLD_NOW | RTLD_LOCAL);
  if (library != nullptr) loaded.insert(path);
  if (library != nullptr) return library;
  throw Unsupported(fmt::format("cannot load the compiler's plug-in: {}", dlerror()),
                    "use a piggy that is built for the same kind of host as the compiler");
}

Error failure(std::string_view reason) {
  return Error(fmt::format("link-time optimisation failed: {}", reason));
}

// The file on disk that holds the bytes.
const std::string& holder_of(const InputFile& file) {
  return file.bytes.data() == file.content.bytes().data() ? file.name : file.archive;
}

// Without the random part, which would reach the map and the symbols.
std::string stable_name(const std::string& path) {
  const size_t dot = path.find('.', path.rfind('/') + 1);
  return "lto" + (dot == std::string::npos ? ".o" : path.substr(dot));
}

OutputKind output_kind(const Options& options) {
  if (options.relocatable) return OutputKind::object;
  return options.position_independent ? OutputKind::movable_program : OutputKind::program;
}

}  // namespace

struct Plugin::Callbacks {
  static Claim& claim_of(const void* handle) {
    return *static_cast<Claim*>(const_cast<void*>(handle));
  }

  template <auto kField, class Function>
  static Status keep_hook(Function hook) {
    running->*kField = hook;
    return Status::ok;
  }

  static Status add_symbols(void* handle, int count, const SymbolRecord* records) {
    for (const SymbolRecord& record : std::span(records, count)) {
      auto kind = static_cast<SymbolKind>(record.kind & 0xff);
      // Of the copies of an inline function, the first counts.
      if (kind == SymbolKind::defined && record.comdat_key != nullptr)
        kind = SymbolKind::weakly_defined;
      claim_of(handle).symbols.push_back({record.name, kind, record.visibility, record.size});
    }
    return Status::ok;
  }

  static Status get_symbols(const void* handle, int count, SymbolRecord* records) {
    const Resolutions& resolutions = claim_of(handle).resolutions;
    if (static_cast<size_t>(count) != resolutions.size()) return Status::error;
    for (int index = 0; index < count; ++index) records[index].resolution = resolutions[index];
    return Status::ok;
  }

  static Status get_view(const void* handle, const void** view) {
    *view = claim_of(handle).file.bytes.data();
    return Status::ok;
  }

  static Status get_input_file(const void* handle, FileRecord* record) {
    FileRecord& own = claim_of(handle).record;
    if (own.descriptor < 0) own.descriptor = open(own.name, O_RDONLY | O_CLOEXEC);
    *record = own;
    return own.descriptor < 0 ? Status::error : Status::ok;
  }

  static Status release_input_file(const void* handle) {
    Descriptor(std::exchange(claim_of(handle).record.descriptor, -1)).close();
    return Status::ok;
  }

  static Status add_input_file(const char* path) {
    running->added_files_.emplace_back(path);
    return Status::ok;
  }

  static Status add_input_library(const char* name) {
    running->compiled_.archives.push_back(fmt::format("-l{}", name));
    return Status::ok;
  }

  // NOLINTNEXTLINE(cert-dcl50-cpp): the interface is C's
  static Status message(Level level, const char* format, ...) {
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    // The plug-in counts on not coming back from this.
    if (level == Level::fatal && may_throw) throw failure(text);
    const std::lock_guard lock(running->messages_mutex_);
    running->compiled_.messages.push_back(
        {static_cast<Severity>(std::min(level, Level::error)), text});
    return Status::ok;
  }
};

bool can_load_plugins() { return getauxval(AT_BASE) != 0; }

Plugin::Plugin(std::string path, const Options& options)
    : path_(std::move(path)),
      output_name_(options.output.value_or("a.out")),
      options_(options.plugin_options) {
  constexpr int kGnuLdVersion = 240;
  using enum Offer::Tag;
  std::vector<Offer> offers;
  const auto offer_number = [&](Offer::Tag tag, int number) { offers.push_back({tag, {number}}); };
  const auto offer = [&](Offer::Tag tag, auto* pointer) {
    offers.push_back({tag, {.pointer = reinterpret_cast<const void*>(pointer)}});
  };
  // First, so that it can complain of the rest.
  offer(message, Callbacks::message);
  offer_number(api_version, 1);
  offer_number(gnu_ld_version, kGnuLdVersion);
  offer_number(Offer::Tag::output_kind, static_cast<int>(lto::output_kind(options)));
  offer(output_name, output_name_.c_str());
  offer(register_claim, Callbacks::keep_hook<&Plugin::claim_hook_, ClaimHook>);
  offer(register_compile, Callbacks::keep_hook<&Plugin::compile_hook_, Hook>);
  offer(register_clean_up, Callbacks::keep_hook<&Plugin::clean_up_hook_, Hook>);
  offer(add_symbols, Callbacks::add_symbols);
  offer(get_symbols, Callbacks::get_symbols);
  offer(get_symbols_v2, Callbacks::get_symbols);
  offer(get_view, Callbacks::get_view);
  offer(get_input_file, Callbacks::get_input_file);
  offer(release_input_file, Callbacks::release_input_file);
  offer(add_input_file, Callbacks::add_input_file);
  offer(add_input_library, Callbacks::add_input_library);
  for (const std::string& word : options_) offer(option, word.c_str());
  offer_number(end, 0);

  const auto on_load = reinterpret_cast<OnLoad>(dlsym(load_fresh(path_), "onload"));
  run_as(this);
  if (on_load != nullptr) check(on_load(offers.data()));
  if (claim_hook_ == nullptr || compile_hook_ == nullptr) {
    throw Error(fmt::format("{} is not a plug-in for link-time optimisation", path_));
  }
}

// This removes its temporary files.
Plugin::~Plugin() {
  running = this;
  may_throw = false;
  if (clean_up_hook_ != nullptr) clean_up_hook_();
}

void Plugin::check(Status status) {
  const auto error = std::ranges::find(compiled_.messages, Severity::error, &Diagnostic::severity);
  if (error != compiled_.messages.end()) throw failure(error->message);
  if (status != Status::ok) throw failure(path_ + " gives no reason");
}

std::optional<std::vector<IntermediateSymbol>> Plugin::claim(const InputFile& file) {
  Claim& claim = claims_.emplace_back(Claim{file});
  claim.record = {holder_of(claim.file).c_str(), -1,
                  file.bytes.data() - file.content.bytes().data(),
                  static_cast<off_t>(file.bytes.size()), &claim};
  FileRecord record{};
  if (Callbacks::get_input_file(&claim, &record) != Status::ok) fail_to("open", record.name);
  int is_claimed = 0;
  run_as(this);
  within(to_string(file), [&] { check(claim_hook_(&record, &is_claimed)); });
  Callbacks::release_input_file(&claim);
  if (is_claimed != 0) return claim.symbols;
  claims_.pop_back();
  return std::nullopt;
}

bool Plugin::has_claimed_just(const std::vector<InputFile>& files) const {
  return std::ranges::equal(claims_, files, [](const Claim& claim, const InputFile& file) {
    return claim.file.bytes.data() == file.bytes.data();
  });
}

Compiled Plugin::compile(std::vector<Resolutions> resolutions) {
  for (size_t index = 0; index < claims_.size(); ++index) {
    claims_[index].resolutions = std::move(resolutions[index]);
  }
  run_as(this);
  check(compile_hook_());
  for (const std::string& path : added_files_) {
    const FileContent content = read_file(path);
    if (elf::is_archive(content.bytes())) {
      compiled_.archives.push_back(path);
    } else if (!content.bytes().empty()) {
      compiled_.objects.push_back({stable_name(path), "", content, content.bytes()});
    }
  }
  return std::move(compiled_);
}

}  // namespace piggy::link::lto
