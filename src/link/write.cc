// From LaidOut to the ELF file.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "link/arm/check/departures.h"
#include "link/arm/check/review.h"
#include "link/output/build_id.h"
#include "link/output/renderer.h"
#include "link/phases.h"

namespace piggy::link {
namespace {

// A symbol, or else a number, or else the start of .text.
uint32_t entry_address(const std::optional<std::string>& name, const Addresses& addresses,
                       Diagnostics& diagnostics) {
  const SymbolId id = addresses.symbols().find(name.value_or(kDefaultEntry));
  if (id != kNone && addresses.of_global(id).status == Target::Status::present) {
    return addresses.of_global(id).value();
  }
  const uint32_t fallback = addresses.layout().text_address.value_or(0);
  if (!name) return fallback;

  char* end = nullptr;
  const uint32_t number = std::strtoul(name->c_str(), &end, 0);
  if (*end == '\0') return number;
  diagnostics.warn(
      fmt::format("the entry symbol {} is not defined; using {:#010x}", *name, fallback),
      "define it as a global symbol, or name another with -e or ENTRY");
  return fallback;
}

void write_sections(const Renderer& renderer, const Layout& layout, const OutputFile& file,
                    unsigned threads, Diagnostics& diagnostics) {
  std::vector<Diagnostic> faults;
  renderer.write_all(file, threads, faults);
  // The file has only the stream of these, which does not show what went wrong in them.
  for (const OutputSection& section : layout.sections) {
    if (section.is_packed()) renderer.render(section, faults);
  }
  for (size_t index = 0; index < std::min(faults.size(), kMostReports); ++index) {
    diagnostics.add(std::move(faults[index]));
  }
  if (faults.size() > kMostReports) diagnostics.note("more relocations are at fault");
}

}  // namespace

FileContent write_program(const LaidOut& program, const Options& options,
                          Diagnostics& diagnostics) {
  Makers& makers = *program.makers;
  const Made made = makers.write(makers.in_order(), program.addresses(), program.placement);
  std::optional<Layout> of_file;
  if (makers.overlays) of_file = makers.overlays->layout_of_file(program.addresses());
  const Addresses addresses = program.addresses_under(of_file ? *of_file : program.layout);

  const HeaderValues header = options.relocatable
                                  ? HeaderValues{0, elf::kArmEabi5}
                                  : HeaderValues{entry_address(entry_name(options, *program.script),
                                                               addresses, diagnostics),
                                                 program.attributes.header_flags};
  std::optional<SymbolTable> shown;
  if (program.gateways.section != kNone)
    shown = arm::with_gateways(program.symbols, program.gateways, program.inputs);
  const Addresses of_tables(program.inputs, shown ? *shown : program.symbols, program.merged,
                            program.redirections, addresses.layout());
  const OutputFile file = write_tables(of_tables, made.symbols, header, options);
  const arm::Relocator relocator = makers.relocator(addresses);
  write_sections({addresses, made, relocator, options.relocatable}, program.layout, file,
                 options.threads, diagnostics);

  if (!options.relocatable) arm::note_departures(addresses, relocator, options, diagnostics);
  arm::review_branches(makers.veneers.unusual_branches(), addresses, made, program.attributes.core,
                       options.arm, diagnostics);
  stamp_build_id(program.build_id, program.inputs, program.layout, options, file.bytes());
  return file.content();
}

}  // namespace piggy::link
