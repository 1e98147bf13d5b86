#include "link/arm/attributes.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_set>

#include "elf/attributes.h"
#include "elf/writer.h"

namespace piggy::link::arm {
namespace {

using elf::Attributes;
using elf::Tag;

enum Arch : uint64_t {
  kV5T = elf::kArchV5T,
  kV6KZ = 7,
  kV6T2 = 8,
  kV6K = 9,
  kV7 = elf::kArchV7,
  kV6M = 11,
  kV6SM = 12,
  kV7EM = 13,
  kV8A = 14,
  kV8R = 15,
  kV8MBase = 16,
  kV8MMain = 17,
  kV81MMain = 21,
};

constexpr uint64_t kArgumentsInVfp = 1;
constexpr uint64_t kArgumentsEitherWay = 3;
constexpr uint64_t kEnumsEitherWay = 3;

bool is_one_of(uint64_t value, std::initializer_list<uint64_t> list) {
  return std::find(list.begin(), list.end(), value) != list.end();
}

// The oldest architecture that has the instructions of both.
uint64_t newer_arch(uint64_t a, uint64_t b) {
  // The numbers were given out in the order of publication, which is not that of ability.
  constexpr uint64_t kOrder[] = {0,     1,        2,         kV5T,  4,        5,     6,
                                 kV6M,  kV6SM,    kV6K,      kV6KZ, kV8MBase, kV6T2, kV7,
                                 kV7EM, kV8MMain, kV81MMain, kV8R,  kV8A};
  const auto rank = [&](uint64_t arch) {
    return std::pair(std::find(std::begin(kOrder), std::end(kOrder), arch), arch);
  };
  if (rank(a) > rank(b)) std::swap(a, b);
  if (b == kV6T2 && is_one_of(a, {kV6M, kV6SM, kV6K, kV6KZ})) return kV7;
  if (a == kV8MBase && is_one_of(b, {kV6T2, kV7, kV7EM})) return kV8MMain;
  return b;
}

// From 3 on, the values come in pairs: a version with 32 registers, then with 16.
uint64_t newer_fp_arch(uint64_t a, uint64_t b) {
  const auto has_32 = [](uint64_t arch) { return arch >= 3 && arch % 2 == 1; };
  const uint64_t newer = std::max(a, b);
  return (has_32(a) || has_32(b)) && !has_32(newer) ? newer - 1 : newer;
}

uint64_t value_of(const Attributes& attributes, Tag tag) {
  return attributes.number(tag).value_or(0);
}

class Merger {
 public:
  Merger(const Options& options, Diagnostics& diagnostics)
      : options_(options), diagnostics_(diagnostics) {}

  void add(const ObjectFile& file, const Attributes& more) {
    check_agreement(file, more);
    const uint64_t arch = value_of(merged_, Tag::cpu_arch);
    std::set<Tag> tags;
    for (const auto& each : merged_.numbers) tags.insert(each.first);
    for (const auto& each : more.numbers) tags.insert(each.first);
    for (const Tag tag : tags) {
      const uint64_t value = value_of(more, tag);
      merged_.numbers[tag] = is_first_ ? value : combine(tag, value_of(merged_, tag), value);
    }
    const uint64_t new_arch = value_of(merged_, Tag::cpu_arch);
    if (is_first_ || new_arch != arch) {
      merged_.texts.clear();
      const auto name = more.texts.find(Tag::cpu_name);
      if (name != more.texts.end() && new_arch == value_of(more, Tag::cpu_arch)) {
        merged_.texts.insert(*name);
      }
    }
    is_first_ = false;
  }

  Attributes finish() && {
    merged_.numbers[Tag::abi_vfp_args] = 0;
    for (const auto& [tag, first] : firsts_) merged_.numbers[tag] = first.value;
    std::erase_if(merged_.numbers, [](const auto& each) {
      return each.second == 0 || each.first == Tag::compatibility || each.first == Tag::no_defaults;
    });
    return std::move(merged_);
  }

 private:
  struct First {
    const ObjectFile* file = nullptr;
    uint64_t value = 0;
    bool reported = false;
  };

  static uint64_t combine(Tag tag, uint64_t a, uint64_t b) {
    switch (tag) {
      case Tag::cpu_arch: return newer_arch(a, b);
      case Tag::fp_arch: return newer_fp_arch(a, b);
      case Tag::abi_rw_data:
      case Tag::abi_ro_data:
      case Tag::abi_align_preserved: return std::min(a, b);
      case Tag::abi_r9_use:
      case Tag::abi_optimization_goals:
      case Tag::abi_fp_optimization_goals: return a;
      default: return std::max(a, b);
    }
  }

  // An object that has no use for a convention does not take part in choosing it.
  void check_agreement(const ObjectFile& file, const Attributes& more) {
    const uint64_t arguments = value_of(more, Tag::abi_vfp_args);
    if (value_of(more, Tag::abi_fp_number_model) != 0 && arguments != kArgumentsEitherWay) {
      agree(file, Tag::abi_vfp_args, arguments, options_.warn_mismatch,
            {Severity::error,
             "objects pass floating-point arguments in different registers",
             {},
             "give the same -mfloat-abi and -mfpu when compiling and when linking"},
            [](uint64_t value) {
              return value == kArgumentsInVfp ? "uses VFP registers (-mfloat-abi=hard)"
                                              : "uses core registers (-mfloat-abi=soft or softfp)";
            });
    }
    if (const uint64_t profile = value_of(more, Tag::cpu_arch_profile);
        is_one_of(profile, {'A', 'R', 'M'})) {
      agree(file, Tag::cpu_arch_profile, profile, options_.warn_mismatch,
            {Severity::error,
             "objects are for different kinds of core",
             {},
             "give the same -mcpu when compiling and when linking"},
            [](uint64_t value) { return fmt::format("is for Cortex-{:c}", value); });
    }
    if (const uint64_t size = value_of(more, Tag::abi_wchar_size); size != 0) {
      agree(file, Tag::abi_wchar_size, size, options_.warn_wchar_size,
            {Severity::warning,
             "objects disagree on the size of wchar_t",
             {},
             "if none passes between them, give --no-wchar-size-warning"},
            [](uint64_t value) { return fmt::format("gives it {} bytes", value); });
    }
    if (const uint64_t size = value_of(more, Tag::abi_enum_size);
        size != 0 && size != kEnumsEitherWay) {
      agree(file, Tag::abi_enum_size, size, options_.warn_enum_size,
            {Severity::warning,
             "objects disagree on the size of enums",
             {},
             "compile all with -fshort-enums or all without, or give --no-enum-size-warning"},
            [](uint64_t value) { return value == 1 ? "makes them small" : "gives them 32 bits"; });
    }
  }

  template <class Explain>
  void agree(const ObjectFile& file, Tag tag, uint64_t value, bool report, Diagnostic complaint,
             Explain explain) {
    First& first = firsts_.try_emplace(tag, First{&file, value}).first->second;
    if (first.value == value || !report || std::exchange(first.reported, true)) return;
    complaint.details = {fmt::format("{} {}", to_string(*first.file), explain(first.value)),
                         fmt::format("{} {}", to_string(file), explain(value))};
    diagnostics_.add(std::move(complaint));
  }

  const Options& options_;
  Diagnostics& diagnostics_;
  Attributes merged_;
  std::map<Tag, First> firsts_;
  bool is_first_ = true;
};

Core core_of(const Attributes& attributes, const Options& options) {
  const uint64_t arch = value_of(attributes, Tag::cpu_arch);
  const bool baseline = is_one_of(arch, {kV6M, kV6SM, kV8MBase});
  const bool microcontroller = value_of(attributes, Tag::cpu_arch_profile) == 'M' || baseline ||
                               is_one_of(arch, {kV7EM, kV8MMain, kV81MMain});
  const bool modern = arch == kV6T2 || arch >= kV7;
  // On an ARM1176, which runs code for anything up to ARMv6KZ, BLX can go astray (erratum 760522).
  return {.has_arm_state = !microcontroller,
          .has_blx = options.use_blx || (options.fix_arm1176 ? modern : arch >= kV5T),
          .loads_change_state = options.use_blx || arch >= kV5T,
          .has_thumb2 = modern && !baseline,
          .has_long_bl = modern,
          .has_movw = modern && !is_one_of(arch, {kV6M, kV6SM}),
          .has_arm_nop = modern || arch == kV6K};
}

}  // namespace

MergedAttributes merge_attributes(const Inputs& inputs, const Options& options,
                                  Diagnostics& diagnostics) {
  Merger merger(options, diagnostics);
  std::unordered_set<std::string_view> seen;
  for (const ObjectFile& file : inputs.files) {
    if (file.attributes.empty() || !seen.insert(file.attributes.text()).second) continue;
    merger.add(file, within(to_string(file), [&] {
                 return elf::read_attributes(file.attributes, std::endian::little);
               }));
  }
  const Attributes merged = std::move(merger).finish();
  const bool hard = value_of(merged, Tag::abi_vfp_args) == kArgumentsInVfp;
  return {core_of(merged, options), seen.empty() ? Bytes() : elf::write_attributes(merged),
          elf::kArmEabi5 | (hard ? elf::kArmHardFloat : elf::kArmSoftFloat)};
}

}  // namespace piggy::link::arm
