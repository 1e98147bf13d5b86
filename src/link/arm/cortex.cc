#include "link/arm/cortex.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "link/arm/abi/architecture.h"

namespace piggy::link::arm {
namespace {

// What the objects' build attributes say of the core.
struct Demands {
  std::set<uint64_t> architectures;
  std::set<uint64_t> profiles;
  uint32_t float_registers = 0;  // of 64 bits
  bool has_mve = false;
  bool has_landing_pads = false;
};

Demands read_demands(const Inputs& inputs) {
  Demands demands;
  for (const ObjectFile& file : inputs.files) {
    if (file.attributes.empty()) continue;
    const elf::Attributes attributes = within(to_string(file), [&] {
      return elf::read_attributes(file.attributes, std::endian::little);
    });
    demands.architectures.insert(attributes.value(elf::Tag::cpu_arch));
    demands.profiles.insert(attributes.value(elf::Tag::cpu_arch_profile));
    // VFPv3, VFPv4 and ARMv8 are 3, 5 and 7, and their 16-register forms follow each.
    const uint64_t fp = attributes.value(elf::Tag::fp_arch);
    const uint32_t registers = fp == 0 ? 0 : fp >= 3 && fp % 2 == 1 ? 32 : 16;
    demands.float_registers = std::max(demands.float_registers, registers);
    demands.has_mve |= attributes.value(elf::Tag::mve_arch) != 0;
    demands.has_landing_pads |= attributes.value(elf::Tag::bti_use) != 0;
  }
  return demands;
}

Cortex cortex_of(const Demands& demands) {
  const auto has = [&](auto... any) { return (demands.architectures.contains(any) || ...); };
  const bool is_v7em = has(kV7EM, kV8MMain, kV81MMain);
  if (is_v7em || (has(kV7) && demands.profiles.contains('M'))) {
    return demands.has_landing_pads ? Cortex::bti : is_v7em ? Cortex::v7em : Cortex::v7m;
  }
  if (has(kV6M, kV6SM, kV8MBase)) return Cortex::v6m;
  if (has(kV7, kV8A, kV8R)) return Cortex::v7ar;
  throw Error("the overlay manager needs a Cortex core, and no object was compiled for one",
              "compile with -mcpu=cortex-..., or copy the overlays by hand from __load_start_NAME");
}

Floats floats_of(const Demands& demands, Cortex core) {
  if (core == Cortex::v7ar && demands.float_registers == 32) return Floats::d32;
  if (core == Cortex::v6m) return Floats::none;
  if (core != Cortex::v7ar && demands.has_mve) return Floats::mve;
  return demands.float_registers != 0 ? Floats::d16 : Floats::none;
}

}  // namespace

Processor processor_of(const Inputs& inputs) {
  const Demands demands = read_demands(inputs);
  const Cortex cortex = cortex_of(demands);
  return {cortex, floats_of(demands, cortex)};
}

}  // namespace piggy::link::arm
