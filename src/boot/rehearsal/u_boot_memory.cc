#include "boot/rehearsal/u_boot_memory.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/limits.h"

namespace piggy::boot {
namespace {

// U-Boot moves itself to the top of the first bank, and most boards keep that below 4 GiB.
Region own_memory(const Scenario& scenario) {
  constexpr Address kUsualSize = 40 * kMiB;  // Debian's for QEMU takes 34.3 MiB
  if (!scenario.loader.own_memory.empty()) return {"loader", scenario.loader.own_memory};
  if (!scenario.u_boot) return {};
  const Range bank = *scenario.ram.begin();
  const Address top = bank.start < 4 * kGiB ? stub::lower(bank.end, 4 * kGiB) : bank.end;
  return {"U-Boot (place assumed)",
          {top - stub::lower(kUsualSize, (top - bank.start) / kMiB / 6 * kMiB), top},
          Knob::none,
          true};
}

}  // namespace

UBootMemory::UBootMemory(Memory& memory)
    : memory_(memory), own_(own_memory(memory.scenario())), usable_(memory.ram()) {
  const Scenario& scenario = memory.scenario();
  const auto variable = [&](const char* name) {
    return scenario.loader.environment ? scenario.loader.environment->number(name) : std::nullopt;
  };
  const Address low = variable("bootm_low").value_or(usable_.begin()->start);
  const Address size =
      variable("bootm_size").value_or(own_.range.end - std::min(low, own_.range.end));
  end_of_boot_map_ = stub::sum(low, variable("bootm_mapsize").value_or(size));
  const bool knows_all_ram = scenario.u_boot >= kRemembersFiles;
  usable_.keep_only(knows_all_ram ? Range{0, own_.range.end} : Range::sized(low, size));
  reserve(own_.range);
}

void UBootMemory::write(const Region& region) {
  if (region.range.overlaps(own_.range) && memory_.is_ram(region.range)) {
    const bool is_certain = !own_.is_assumed && !region.is_assumed;
    memory_.report(
        is_certain ? Severity::error : Severity::warning, region.knob,
        fmt::format("the {} {} the loader itself", region.name,
                    is_certain ? "overwrites" : "may overwrite"),
        {region, own_},
        own_.is_assumed ? "say with --loader-ram where it lives; bdinfo shows that" : "");
  }
  memory_.write(region);
}

Range UBootMemory::allocate(Address size, Address alignment, Address ceiling) {
  for (const Range* above = usable_.end(); above != usable_.begin();) {
    const Range& bank = *--above;
    for (Address end = std::min(bank.end, ceiling); end >= stub::sum(bank.start, size);) {
      const Range room = Range::sized(stub::round_down(end - size, alignment), size);
      if (room.start < bank.start) break;
      const auto obstacle =
          std::ranges::find_if(reserved_, [&](const Range& it) { return it.overlaps(room); });
      if (obstacle == reserved_.end()) {
        reserve(room);
        return room;
      }
      end = obstacle->start;
    }
  }
  return {};
}

}  // namespace piggy::boot
