// Linker scripts, and the linker. In each link one file, or the command line, is the input.
#include "link/link.h"

#include <sys/mman.h>
#include <unistd.h>

#include <map>

#include "fuzz/target.h"
#include "link/map/map.h"
#include "link/map/traces.h"
#include "script/parser.h"

namespace piggy::fuzz {
namespace {

using Words = std::vector<std::string>;

// INCLUDE and @FILE read the disk. They are kept to the folder of the fixtures.
bool may_leave_folder(ByteView text) {
  return (text.find("INCLUDE") || text.find("@")) && (text.find("/") || text.find(".."));
}

std::map<std::string, Bytes> read_fixtures() {
  std::map<std::string, Bytes> files;
  for (const char* name : {"firmware.o", "pic.o", "relocations.o", "library.o", "libhelp.a",
                           "a-member-with-a-long-name.o", "board.ld", "plain.ld", "short"}) {
    files[name] = fixture(name);
  }
  files["paged.ld"] = ByteView(std::string_view(R"(SECTIONS {
      .text 0 : { *(.vectors .text._start .rodata*) }
      .paged 0x20000000 : AT(0x10000) { *(.text* .first .second) }
      .data 0x20010000 : AT(0x20000) { *(.data*) } .bss : { *(.bss* COMMON) } })"))
                          .copy();
  files["input.profile"] =
      ByteView(std::string_view("_start\nsecond\nfirst\nhelper\nfirst\n")).copy();
  return files;
}

void write_reports(const link::Program& program) {
  const link::MapSubject subject = program.subject("output");
  link::text_map(subject);
  link::html_map(subject);
  link::cross_references(subject);
  link::memory_usage(program.layout);
  link::trace_files(subject);
  link::trace_symbol(subject, "helper");
  link::collected_sections(subject);
}

// `input` is the file of that name.
void link_with(const Words& words, ByteView input) {
  static const std::map<std::string, Bytes> files = read_fixtures();
  const auto read = [&](const std::string& path) -> std::optional<FileContent> {
    if (path == "input") return FileContent(nullptr, input);
    const auto found = files.find(path.starts_with("./") ? path.substr(2) : path);
    return found != files.end() ? std::optional(FileContent(nullptr, found->second)) : std::nullopt;
  };
  attempt([&](Diagnostics& diagnostics) {
    link::Options options = link::parse_options(words, diagnostics);
    options.threads = 1;
    const link::Program program = link::link(options, read, diagnostics);
    require(program.file || diagnostics.has_errors(), "a link gives a file or an error");
    if (options.map) write_reports(program);
  });
}

void run_script(ByteView input) {
  if (may_leave_folder(input)) return;
  script::Script script;
  attempt([&](Diagnostics&) { script::parse_definition(script, input.text()); });
  script::parse(script, {"input", std::string(input.text())});
}

void run_object(ByteView input) {
  if (may_leave_folder(input) && !input.has_at(0, elf::kMagic)) return;
  link_with({"-T", "plain.ld", "input", "--unresolved-symbols=ignore-all", "--emit-relocs",
             "--section-start=.far=0x30000000", "--build-id"},
            input);
  link_with({"-r", "input", "input", "-z", "muldefs"}, input);
  link_with({"-pie", "input", "--unresolved-symbols=ignore-all", "--icf=safe", "--fix-cortex-a8",
             "--fix-stm32l4xx-629360=all"},
            input);
  link_with({"-T", "plain.ld", "library.o", "--cmse-implib", "--in-implib=input"}, input);
}

void run_overlays(ByteView input) {
  if (may_leave_folder(input) && !input.has_at(0, elf::kMagic)) return;
  const bool is_object = input.has_at(0, elf::kMagic);
  link_with(
      {"-T", is_object ? "board.ld" : "input", is_object ? "input" : "firmware.o", "library.o",
       "--gc-sections", "--overlay-manager", "--overlay-checksum", "--compress-overlays", "-M"},
      input);
  if (!is_object) return;
  link_with({"-T", "paged.ld", "input", "library.o", "--overlay-split=.paged:160",
             "--overlay-profile=input.profile", "--overlay-script=frozen", "-M"},
            input);
}

void run_archive(ByteView input) {
  if (may_leave_folder(input) && !input.has_at(0, "!<")) return;
  link_with({"-T", "plain.ld", "-u", "helper", "input"}, input);
  link_with({"-T", "plain.ld", "--whole-archive", "input"}, input);
}

void run_link_script(ByteView input) {
  if (may_leave_folder(input)) return;
  link_with({"-T", "input", "firmware.o", "libhelp.a", "-M"}, input);
  link_with({"-T", "input", "firmware.o", "libhelp.a",
             input.size() % 2 == 0 ? "-r" : "--enable-non-contiguous-regions"},
            input);
}

// The words come from a file, so that its quoting is read too.
void run_options(ByteView input) {
  if (may_leave_folder(input)) return;
  static const int file = memfd_create("options", 0);
  require(ftruncate(file, 0) == 0 &&
              pwrite(file, input.data(), input.size(), 0) == static_cast<ssize_t>(input.size()),
          "the options can be written");
  link_with({"@/proc/self/fd/" + std::to_string(file)}, {});
}

}  // namespace

std::vector<Target> link_targets() {
  return {{"script", run_script, 2000},        {"link-object", run_object, 1000},
          {"link-archive", run_archive, 1000}, {"link-script", run_link_script, 1000},
          {"link-options", run_options, 1000}, {"link-overlays", run_overlays, 500}};
}

}  // namespace piggy::fuzz
