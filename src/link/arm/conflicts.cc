#include "link/arm/conflicts.h"

#include <fmt/core.h>

#include "link/arm/abi/architecture.h"

namespace piggy::link::arm {
namespace {

using elf::Attributes;
using elf::Tag;

struct Convention {
  Tag tag;
  Severity severity;
  bool Options::*is_checked;
  std::string_view message;
  std::string_view help;
  std::string (*explain)(uint64_t value);
  bool (*agree)(uint64_t a, uint64_t b) = [](uint64_t a, uint64_t b) { return a == b; };
};

// What is an error to GNU ld and only a warning here can work, and often does.
const Convention kConventions[] = {
    {Tag::abi_vfp_args, Severity::error, &Options::warn_mismatch,
     "objects pass floating-point arguments in different registers",
     "give the same -mfloat-abi and -mfpu when compiling and when linking",
     [](uint64_t value) -> std::string {
       return value == kArgumentsInVfp ? "uses VFP registers (-mfloat-abi=hard)"
                                       : "uses core registers (-mfloat-abi=soft or softfp)";
     }},
    {Tag::cpu_arch_profile, Severity::error, &Options::warn_mismatch,
     "objects are for different kinds of core",
     "give the same -mcpu when compiling and when linking",
     [](uint64_t value) {
       return value == 'S' ? "is for Cortex-A or R" : fmt::format("is for Cortex-{:c}", value);
     },
     [](uint64_t a, uint64_t b) {
       return a == b || (std::max(a, b) == 'S' && std::min(a, b) != 'M');
     }},
    {Tag::cpu_arch, Severity::warning, &Options::warn_mismatch,
     "objects are for architectures that no one core has",
     "give the same -mcpu when compiling and when assembling",
     [](uint64_t value) {
       const std::string_view name = name_of_arch(value);
       return name.empty() ? fmt::format("is for architecture {}, which is unknown", value)
                           : fmt::format("is for {}", name);
     },
     go_together},
    {Tag::abi_wmmx_args, Severity::error, &Options::warn_mismatch,
     "objects pass vector arguments in different registers", "give the same -mabi for all",
     [](uint64_t value) -> std::string {
       return value == 0 ? "uses core registers" : "uses iWMMXt registers";
     }},
    {Tag::abi_fp16_format, Severity::error, &Options::warn_mismatch,
     "objects disagree on the format of 16-bit floats", "give the same -mfp16-format for all",
     [](uint64_t value) -> std::string {
       return value == 1 ? "uses IEEE's" : "uses ARM's alternative";
     }},
    {Tag::abi_r9_use, Severity::warning, &Options::warn_mismatch,
     "objects disagree on what r9 is for",
     "compile all with -frwpi, or the rest with -ffixed-r9; or give --no-warn-mismatch",
     [](uint64_t value) -> std::string {
       return value == 0   ? "may use it as any other register"
              : value == 1 ? "keeps the static base in it"
                           : "keeps the thread pointer in it";
     }},
    {Tag::pcs_config, Severity::warning, &Options::warn_mismatch,
     "objects are for different platforms", "if they go together, give --no-warn-mismatch",
     [](uint64_t value) { return fmt::format("has Tag_PCS_config {}", value); }},
    {Tag::abi_wchar_size, Severity::warning, &Options::warn_wchar_size,
     "objects disagree on the size of wchar_t",
     "if none passes between them, give --no-wchar-size-warning",
     [](uint64_t value) { return fmt::format("gives it {} bytes", value); }},
    {Tag::abi_enum_size, Severity::warning, &Options::warn_enum_size,
     "objects disagree on the size of enums",
     "compile all with -fshort-enums or all without, or give --no-enum-size-warning",
     [](uint64_t value) -> std::string {
       return value == 1 ? "makes them small" : "gives them 32 bits";
     }},
};

// An object that has no use for a convention does not take part in choosing it.
bool takes_part(Tag tag, const Attributes& attributes) {
  const uint64_t value = attributes.value(tag);
  switch (tag) {
    case Tag::abi_vfp_args:
      return attributes.value(Tag::abi_fp_number_model) != 0 && value != kEitherWay;
    case Tag::cpu_arch_profile: return is_one_of(value, {'A', 'R', 'M', 'S'});
    case Tag::cpu_arch: return !is_common_thumb(attributes);
    case Tag::abi_wmmx_args: return true;
    case Tag::abi_r9_use: return value != kEitherWay;
    case Tag::abi_enum_size: return value != 0 && value != kEitherWay;
    default: return value != 0;
  }
}

}  // namespace

void Conflicts::add(const ObjectFile& file, const Attributes& attributes) {
  for (const Convention& convention : kConventions) {
    if (!(options_.*convention.is_checked) || !takes_part(convention.tag, attributes)) continue;
    const uint64_t value = attributes.value(convention.tag);
    auto& firsts = firsts_[convention.tag];
    if (!firsts.try_emplace(value, &file).second) continue;
    // Two architectures can go together through a third that has both.
    if (convention.tag == Tag::cpu_arch) {
      const uint64_t before = arch_.value_or(value);
      arch_ = newer_arch(before, value);
      if (go_together(before, value)) continue;
    }
    for (const auto& [other, first] : firsts) {
      if (convention.agree(other, value)) continue;
      report(convention.tag, {convention.severity,
                              std::string(convention.message),
                              {fmt::format("{} {}", to_string(*first), convention.explain(other)),
                               fmt::format("{} {}", to_string(file), convention.explain(value))},
                              std::string(convention.help)});
    }
  }
  const std::string_view toolchain = attributes.text(Tag::compatibility);
  if (options_.warn_mismatch && attributes.value(Tag::compatibility) != 0 && toolchain != "gnu") {
    report(Tag::compatibility, {Severity::error,
                                fmt::format("{} says that only the toolchain \"{}\" can link it",
                                            to_string(file), toolchain),
                                {},
                                "have it built for any linker, or give --no-warn-mismatch"});
  }
}

// Of each 128 tags, a linker must understand the first 64.
void Conflicts::add_unknown(const ObjectFile& file, Tag tag) {
  if (!options_.warn_mismatch) return;
  const auto number = static_cast<uint64_t>(tag);
  const bool matters = number % 128 < 64;
  report(tag,
         {matters ? Severity::error : Severity::note,
          fmt::format("{} has the unknown build attribute {}, which {}", to_string(file), number,
                      matters ? "a linker must understand" : "is safe to ignore"),
          {},
          matters ? "use the linker that came with its compiler, or give --no-warn-mismatch" : ""});
}

void Conflicts::report(Tag tag, Diagnostic diagnostic) {
  if (reported_.insert(tag).second) diagnostics_.add(std::move(diagnostic));
}

}  // namespace piggy::link::arm
