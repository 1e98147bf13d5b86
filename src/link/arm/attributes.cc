#include "link/arm/attributes.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "elf/attributes.h"
#include "elf/writer.h"
#include "link/arm/abi/architecture.h"
#include "link/arm/abi/sections.h"
#include "link/arm/conflicts.h"

namespace piggy::link::arm {
namespace {

using elf::Attributes;
using elf::Tag;

// From 3 on, the values come in pairs: a version with 32 registers, then with 16.
uint64_t newer_fp_arch(uint64_t a, uint64_t b) {
  const auto has_32 = [](uint64_t arch) { return arch >= 3 && arch % 2 == 1; };
  const uint64_t newer = std::max(a, b);
  return (has_32(a) || has_32(b)) && !has_32(newer) ? newer - 1 : newer;
}

// 2 is a weaker demand than 1.
uint64_t stronger(uint64_t a, uint64_t b) { return a + b == 3 && a * b != 0 ? 1 : std::max(a, b); }

constexpr uint64_t kNoDivide = 1;
constexpr uint64_t kDivide = 2;

// Without the tag, code may divide if its architecture can.
bool may_divide(const Attributes& attributes) {
  if (const uint64_t use = attributes.value(Tag::div_use); use != 0) return use != kNoDivide;
  const uint64_t arch = attributes.value(Tag::cpu_arch);
  return arch >= kV7EM ||
         (arch == kV7 && is_one_of(attributes.value(Tag::cpu_arch_profile), {'R', 'M'}));
}

uint64_t combine_divide(const Attributes& merged, const Attributes& more) {
  const uint64_t a = merged.value(Tag::div_use);
  const uint64_t b = more.value(Tag::div_use);
  if (b == kNoDivide) return may_divide(merged) ? a : b;
  return b == kDivide || (a == kNoDivide && may_divide(more)) ? b : a;
}

// The tag is for DSP instructions beyond those of the architecture.
uint64_t combine_dsp(const Attributes& merged, const Attributes& more) {
  const uint64_t arch = more.value(Tag::cpu_arch);
  if (arch < kV5TE || (more.value(Tag::cpu_arch_profile) == 'M' && arch != kV7EM &&
                       more.value(Tag::dsp_extension) == 0)) {
    return merged.value(Tag::dsp_extension);
  }
  const bool has_them = merged.value(Tag::cpu_arch) == kV7EM ||
                        is_one_of(merged.value(Tag::cpu_arch_profile), {'A', 'R', 'S'});
  return has_them ? 0 : 1;
}

// `before` is `merged` as it was before this object. Nothing for a tag that is unknown.
std::optional<uint64_t> combine(Tag tag, const Attributes& before, const Attributes& merged,
                                const Attributes& more) {
  const uint64_t a = before.value(tag);
  const uint64_t b = more.value(tag);
  switch (tag) {
    case Tag::cpu_arch:
      if (is_common_thumb(more)) return is_common_thumb(before) ? kV4T : a;
      return is_common_thumb(before) ? b : newer_arch(a, b);
    case Tag::cpu_arch_profile: return a == 0 || (a == 'S' && b != 0) ? b : a;
    case Tag::fp_arch: return newer_fp_arch(a, b);
    case Tag::abi_hard_fp_use:
      if (before.value(Tag::fp_arch) == 0) return b;
      return a == b || more.value(Tag::fp_arch) == 0 ? a : 0;
    case Tag::abi_vfp_args:
      if (before.value(Tag::abi_fp_number_model) == 0) return b;
      return a == kEitherWay && more.value(Tag::abi_fp_number_model) != 0 ? b : a;
    case Tag::div_use: return combine_divide(merged, more);
    case Tag::dsp_extension: return combine_dsp(merged, more);
    case Tag::abi_r9_use: return a == kEitherWay ? b : a;
    case Tag::abi_enum_size: return b != 0 && (a == 0 || a == kEitherWay) ? b : a;
    case Tag::virtualization_use: return a | b;

    case Tag::abi_align_needed:
    case Tag::abi_fp_denormal:
    case Tag::abi_got_use: return stronger(a, b);

    case Tag::abi_rw_data:
    case Tag::abi_ro_data:
    case Tag::abi_align_preserved: return std::min(a, b);

    case Tag::pcs_config:
    case Tag::abi_wchar_size:
    case Tag::abi_fp16_format: return a != 0 ? a : b;

    case Tag::abi_wmmx_args:
    case Tag::abi_optimization_goals:
    case Tag::abi_fp_optimization_goals:
    case Tag::compatibility:
    case Tag::no_defaults: return a;

    case Tag::arm_isa_use:
    case Tag::thumb_isa_use:
    case Tag::wmmx_arch:
    case Tag::advanced_simd_arch:
    case Tag::abi_fp_rounding:
    case Tag::abi_fp_exceptions:
    case Tag::abi_fp_user_exceptions:
    case Tag::abi_fp_number_model:
    case Tag::cpu_unaligned_access:
    case Tag::fp_half_extension:
    case Tag::mp_extension_use:
    case Tag::mve_arch:
    case Tag::pac_extension:
    case Tag::bti_extension:
    case Tag::t2ee_use:
    case Tag::bti_use:
    case Tag::pacret_use: return std::max(a, b);
    default: return std::nullopt;
  }
}

bool is_known(Tag tag) {
  return tag == Tag::cpu_raw_name || tag == Tag::cpu_name || tag == Tag::also_compatible_with ||
         tag == Tag::conformance || combine(tag, {}, {}, {}).has_value();
}

// The names of a core hold while its architecture does. Other texts hold if all objects have them.
void merge_texts(const Attributes& before, Attributes& merged, const Attributes& more) {
  const uint64_t arch = merged.value(Tag::cpu_arch);
  std::erase_if(merged.texts, [&](const auto& each) {
    return each.first != Tag::compatibility && each.second != more.text(each.first);
  });
  for (const Tag tag : {Tag::cpu_raw_name, Tag::cpu_name}) {
    merged.texts[tag] = arch == before.value(Tag::cpu_arch) ? before.text(tag)
                        : arch == more.value(Tag::cpu_arch) ? more.text(tag)
                                                            : std::string_view();
  }
  if (merged.text(Tag::cpu_name).empty()) merged.texts[Tag::cpu_name] = name_of_arch(arch);
  if (is_common_thumb(before) && is_common_thumb(more)) {
    merged.texts[Tag::also_compatible_with] = "\x06\x0b";  // Tag_CPU_arch, ARMv6-M
  }
}

Attributes merge(const Attributes& before, const Attributes& more) {
  std::set<Tag> tags = {Tag::dsp_extension};
  for (const auto& each : before.numbers) tags.insert(each.first);
  for (const auto& each : more.numbers) tags.insert(each.first);
  // In the order of the tags, so that the architecture is settled before what depends on it.
  Attributes merged = before;
  for (const Tag tag : tags) {
    const uint64_t if_shared = before.value(tag) == more.value(tag) ? more.value(tag) : 0;
    merged.numbers[tag] = combine(tag, before, merged, more).value_or(if_shared);
  }
  merge_texts(before, merged, more);
  return merged;
}

Attributes attributes_of(const ObjectFile& file, Conflicts& conflicts) {
  Attributes attributes = within(
      to_string(file), [&] { return elf::read_attributes(file.attributes, std::endian::little); });
  if (const auto old = attributes.numbers.extract(Tag::old_mp_extension_use)) {
    uint64_t& use = attributes.numbers[Tag::mp_extension_use];
    use = std::max(use, old.mapped());
  }
  // Start-up files claim both precisions of an FPU that they do not have.
  if (attributes.value(Tag::fp_arch) == 0 && attributes.value(Tag::abi_hard_fp_use) == 3) {
    attributes.numbers.erase(Tag::abi_hard_fp_use);
  }
  conflicts.add(file, attributes);
  for (const auto& [tag, number] : attributes.numbers) {
    if (number != 0 && !is_known(tag)) conflicts.add_unknown(file, tag);
  }
  for (const auto& each : attributes.texts) {
    if (!is_known(each.first)) conflicts.add_unknown(file, each.first);
  }
  return attributes;
}

Core core_of(const Attributes& attributes, const Options& options) {
  const uint64_t arch = attributes.value(Tag::cpu_arch);
  const bool baseline = is_one_of(arch, {kV6M, kV6SM, kV8MBase});
  const bool microcontroller = attributes.value(Tag::cpu_arch_profile) == 'M' || baseline ||
                               is_one_of(arch, {kV7EM, kV8MMain, kV81MMain});
  const bool modern = arch == kV6T2 || arch >= kV7;
  // On an ARM1176, which runs code for anything up to ARMv6KZ, BLX can go astray (erratum 760522).
  return {.has_arm_state = !microcontroller,
          .has_blx = options.use_blx || (options.fix_arm1176 ? modern : arch >= kV5T),
          .loads_change_state = options.use_blx || arch >= kV5T,
          .has_thumb2 = modern && !baseline,
          .has_long_bl = modern,
          .has_movw = modern && !is_one_of(arch, {kV6M, kV6SM}),
          .has_arm_nop = modern || arch == kV6K,
          .may_be_cortex_a8 =
              arch == kV7 && is_one_of(attributes.value(Tag::cpu_arch_profile), {0, 'A'}),
          .checks_landing_pads = microcontroller && attributes.value(Tag::bti_use) != 0};
}

}  // namespace

MergedAttributes merge_attributes(const Inputs& inputs, const Options& options,
                                  Diagnostics& diagnostics) {
  Conflicts conflicts(options, diagnostics);
  Attributes merged;
  std::set<Tag> given;
  bool is_first = true;
  // Most objects have the same attributes as the last, and merging them again changes nothing.
  std::string_view last;
  for (const ObjectFile& file : inputs.files) {
    if (file.attributes.empty() || file.attributes.text() == last) continue;
    const Attributes more = attributes_of(file, conflicts);
    for (const auto& each : more.numbers) given.insert(each.first);
    for (const auto& each : more.texts) given.insert(each.first);
    merged = is_first ? more : merge(merged, more);
    if (!std::exchange(is_first, false)) last = file.attributes.text();
  }
  // As with GNU ld, the output has no tag that no object has.
  const auto is_new = [&](const auto& each) { return !given.contains(each.first); };
  std::erase_if(merged.numbers, is_new);
  std::erase_if(merged.texts, is_new);
  const bool hard = merged.value(Tag::abi_vfp_args) == kArgumentsInVfp;
  return {core_of(merged, options), elf::write_attributes(merged),
          elf::kArmEabi5 | (hard ? elf::kArmHardFloat : elf::kArmSoftFloat)};
}

InputSection attributes_section(const MergedAttributes& attributes, FileId file) {
  return {.name = kAttributesName,
          .file = file,
          .type = kAttributesType,
          .size = static_cast<uint32_t>(attributes.section.size())};
}

}  // namespace piggy::link::arm
