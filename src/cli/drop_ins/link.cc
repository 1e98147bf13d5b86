// piggy link and piggy-ld: the linker, with GNU ld's command line.
#include "cli/drop_ins/link.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <list>

#include "base/destination.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/drop_ins/other_tools.h"
#include "cli/terminal.h"
#include "image/flat/flat.h"
#include "link/arm/abi/default_script.h"
#include "link/link.h"
#include "link/map/map.h"
#include "link/map/traces.h"
#include "link/output/import_library.h"

namespace piggy::cli {
namespace {

using link::Program;

constexpr std::string_view kVersion = "piggy-ld " PIGGY_VERSION " (compatible with GNU ld 2.40)\n";
// What kbuild, U-Boot, Zephyr, CMake and Meson make of the first line. Any other number in it would
// be taken for GNU ld's.
constexpr std::string_view kVersionForProbes = "GNU ld (piggy-ld, compatible) 2.40\n";
constexpr std::string_view kSummary = "Link ARM objects into a program, with GNU ld's flags";
constexpr std::string_view kExample =
    "piggy link -T board.ld --gc-sections start.o main.o -o app.elf";

void say(std::string_view text) { write_file("-", ByteView(text)); }

// Returns whether that was all there is to do.
bool answer_questions(const link::Options& options, bool stands_in_for_ld) {
  if (options.only_help) {
    say(fmt::format(
        "{}\nUsage: piggy link [OPTIONS] FILE...\n\nOptions:\n{}  {:30} {}\n\nExample:\n  {}\n"
        "gcc uses it when given -B and the folder libexec/piggy.\n",
        kSummary, link::describe_options(), "@FILE", "Read more options from a file", kExample));
    return true;
  }
  // Builds probe for an option with -v. The linker that would do such a link must answer.
  if (options.unsupported && !options.only_version) return false;
  if (options.only_version || options.print_version || options.verbose) {
    say(fmt::format("{}{}", stands_in_for_ld ? kVersionForProbes : "", kVersion));
  }
  if (options.verbose && options.inputs.empty()) {
    say(link::default_script(link::default_script_for(options)).text);
  }
  return options.only_version ||
         (options.inputs.empty() && (options.print_version || options.verbose));
}

std::optional<std::string> either(const std::optional<std::string>& option,
                                  const std::optional<script::Name>& command) {
  return option || !command ? option : command->text;
}

// The files of one link. They are replaced together, and none may be an input or another of them.
class Outputs {
 public:
  void add(const std::string& path, std::string text) {
    files_.push_back({path, {{0, ByteView(texts_.emplace_back(std::move(text)))}}});
  }
  void add(FileToWrite file, FileContent owner) {
    files_.push_back(std::move(file));
    owners_.push_back(std::move(owner));
  }

  void write(const std::vector<std::string>& inputs) const {
    std::vector<std::string> paths;
    for (const FileToWrite& file : files_) paths.push_back(file.path);
    require_separate(paths, inputs);
    write_files(files_);
  }

 private:
  std::vector<FileToWrite> files_;
  std::list<std::string> texts_;
  std::vector<FileContent> owners_;
};

void add_reports(const link::MapSubject& subject, const link::Options& options, Outputs& outputs) {
  if (options.trace_files || options.verbose) say(link::trace_files(subject));
  for (const std::string& name : options.traced_symbols) say(link::trace_symbol(subject, name));
  if (options.print_gc_sections) std::fputs(link::collected_sections(subject).c_str(), stderr);

  if (options.print_icf_sections) say(link::folded_sections(subject));
  const std::string references = options.cross_references ? link::cross_references(subject) : "";
  if (std::optional<std::string> map = either(options.map, subject.placement.script->map)) {
    if (std::filesystem::is_directory(*map)) {
      *map += fmt::format("/{}.map", std::filesystem::path(subject.output).filename().native());
    }
    outputs.add(*map, link::text_map(subject) + references);
  } else if (options.cross_references) {
    say(references);
  }
  if (options.html_map) outputs.add(*options.html_map, link::html_map(subject));
}

void add_program(const Program& program, const FileContent& file, const link::Options& options,
                 const std::string& output, Outputs& outputs, Diagnostics& diagnostics) {
  const std::string format =
      either(options.output_format, program.script->output_format).value_or("elf32-littlearm");
  if (format == "elf32-littlearm" || format == "elf32-little") {
    outputs.add({output, {{0, file.bytes()}}, !options.relocatable}, file);
  } else if (options.relocatable) {
    throw Unsupported(fmt::format("-r with the output format {} is not supported", format),
                      "link with GNU ld");
  } else if (const auto flat_format = image::flat_format_named(format)) {
    const image::FlatOptions how{
        .as_objcopy = true, .allow_padding = true, .format = *flat_format, .title = output};
    const image::Flat flat = image::flatten(elf::read_elf(file.bytes()), how, diagnostics);
    outputs.add({output, flat.pieces}, flat.own);
  } else {
    throw Unsupported(fmt::format("the output format {} is not supported", format),
                      "use elf32-littlearm, binary, ihex or srec, or link with GNU ld");
  }
  if (options.import_library) {
    const FileContent library(link::import_library(program.addresses(), options));
    outputs.add({*options.import_library, {{0, library.bytes()}}}, library);
  }
  if (options.dependency_file)
    outputs.add(*options.dependency_file, link::make_rule(program.subject(output)));
}

bool has_warnings(const Diagnostics& diagnostics) {
  return std::any_of(diagnostics.all().begin(), diagnostics.all().end(),
                     [](const Diagnostic& each) { return each.severity == Severity::warning; });
}

bool is_same_file(const std::optional<std::string>& a, const std::optional<std::string>& b) {
  std::error_code missing;
  return a && b && std::filesystem::equivalent(*a, *b, missing);
}

void link_and_write(const link::Options& options, Program& program, Diagnostics& diagnostics) {
  link::lto::Compiler compiler(options);
  program = link::link(options, link::read_from_disk, diagnostics, &compiler);
  const std::string output = either(options.output, program.script->output).value_or("a.out");
  // The maps are written also when the link fails, since they help to find out why.
  Outputs outputs;
  const link::MapSubject subject = program.subject(output, options.demangle);
  add_reports(subject, options, outputs);
  if (program.split && options.overlays.split_script) {
    outputs.add(*options.overlays.split_script, program.split->script);
  }
  const bool warnings_stop_it =
      program.file && options.fatal_warnings && !options.no_warnings && has_warnings(diagnostics);
  if (program.file && !warnings_stop_it) {
    add_program(program, *program.file, options, output, outputs, diagnostics);
  }
  std::vector<std::string> inputs = link::files_read(subject);
  inputs.insert(inputs.end(), options.option_files.begin(), options.option_files.end());
  // A build may keep one import library, and bring it up to date.
  if (options.old_import_library &&
      !is_same_file(options.old_import_library, options.import_library)) {
    inputs.push_back(*options.old_import_library);
  }
  outputs.write(inputs);
  if (options.print_memory_usage) say(link::memory_usage(program.layout));
  if (warnings_stop_it) throw Error("there are warnings, and --fatal-warnings is given");
}

Diagnostic hand_over_link(const Unsupported& cause, const link::Options& options,
                          const std::vector<std::string>& command_line) {
  if (!options.own_option) {
    return hand_over(cause, other_linker(command_line.front(), options), command_line);
  }
  Diagnostic refusal = cause.diagnostic();
  refusal.details.push_back(
      fmt::format("with {}, no other linker takes over", *options.own_option));
  return refusal;
}

[[noreturn]] void run(int argc, char** argv, int wrong_usage) {
  Diagnostics diagnostics;
  link::Options options;
  Program program;
  int failure = 1;
  try {
    options = link::parse_options(std::vector<std::string>(argv + 1, argv + argc), diagnostics);
    const std::string_view name = argv[0];
    const bool stands_in_for_ld = name != "link" && !name.ends_with("piggy-ld");
    try {
      if (!answer_questions(options, stands_in_for_ld))
        link_and_write(options, program, diagnostics);
    } catch (const Unsupported& cause) {
      diagnostics.add(hand_over_link(cause, options, {argv, argv + argc}));
      if (options.unsupported) failure = wrong_usage;
    }
  } catch (const UsageError& error) {
    diagnostics.add(error.diagnostic());
    failure = wrong_usage;
  } catch (const Error& error) {
    diagnostics.add(error.diagnostic());
  } catch (const std::bad_alloc&) {
    diagnostics.add({Severity::error, "out of memory"});
  } catch (const std::exception& error) {
    diagnostics.add({Severity::error, error.what()});
  }
  for (const Diagnostic& diagnostic : diagnostics.all()) {
    if (!options.no_warnings || diagnostic.severity != Severity::warning) print(diagnostic);
  }
  // Unmapping the inputs one by one would take a tenth of a large link's time.
  std::quick_exit(diagnostics.has_errors() ? failure : 0);
}

}  // namespace

int run_ld(int argc, char** argv) { run(argc, argv, 1); }
int run_link(int argc, char** argv) { run(argc, argv, 2); }

// Only for the list in --help: main hands the command line to run_link.
Command link_command() { return {"link", std::string(kSummary), std::string(kExample)}; }

}  // namespace piggy::cli
