// ARM build attributes: what the compiler assumed about the core and the calling convention.
//
// The section holds one block a vendor. The "aeabi" block holds groups of tagged values, of which
// only the group for the whole file is in use. A linker merges them to the most demanding value.
#pragma once

#include <map>
#include <string_view>

#include "elf/reader.h"

namespace piggy::elf {

enum class Tag : uint64_t {
  cpu_raw_name = 4,
  cpu_name = 5,
  cpu_arch = 6,
  cpu_arch_profile = 7,  // 'A', 'R' or 'M'
  arm_isa_use = 8,
  thumb_isa_use = 9,
  fp_arch = 10,
  wmmx_arch = 11,
  advanced_simd_arch = 12,
  pcs_config = 13,
  abi_r9_use = 14,
  abi_rw_data = 15,
  abi_ro_data = 16,
  abi_got_use = 17,
  abi_wchar_size = 18,
  abi_fp_rounding = 19,
  abi_fp_denormal = 20,
  abi_fp_exceptions = 21,
  abi_fp_user_exceptions = 22,
  abi_fp_number_model = 23,
  abi_align_needed = 24,
  abi_align_preserved = 25,
  abi_enum_size = 26,
  abi_hard_fp_use = 27,
  abi_vfp_args = 28,
  abi_wmmx_args = 29,
  abi_optimization_goals = 30,
  abi_fp_optimization_goals = 31,
  compatibility = 32,
  cpu_unaligned_access = 34,
  fp_half_extension = 36,
  abi_fp16_format = 38,
  mp_extension_use = 42,
  div_use = 44,
  dsp_extension = 46,
  mve_arch = 48,
  pac_extension = 50,
  bti_extension = 52,
  no_defaults = 64,
  also_compatible_with = 65,
  t2ee_use = 66,
  conformance = 67,
  virtualization_use = 68,
  old_mp_extension_use = 70,
  bti_use = 74,
  pacret_use = 76,
};

// Values of Tag::cpu_arch. Those in between are variants of the one before.
constexpr uint64_t kArchV5T = 3;
constexpr uint64_t kArchV6 = 6;
constexpr uint64_t kArchV7 = 10;

struct Attributes {
  std::map<Tag, uint64_t> numbers;
  std::map<Tag, std::string_view> texts;

  std::optional<uint64_t> number(Tag tag) const;
  // A tag that is left out has these.
  uint64_t value(Tag tag) const { return number(tag).value_or(0); }
  std::string_view text(Tag tag) const;
};

// Empty for a file that has none, or is not for 32-bit ARM.
Attributes read_attributes(const File& file);
Attributes read_attributes(ByteView section, std::endian order);

// The content of a little-endian .ARM.attributes section; empty if there is nothing to say.
Bytes write_attributes(const Attributes& attributes);

}  // namespace piggy::elf
