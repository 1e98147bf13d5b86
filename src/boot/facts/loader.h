// What starts the kernel: U-Boot, or a loader that only puts files in RAM and jumps.
#pragma once

#include <compare>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "stub/range.h"

namespace piggy::boot {

// Of U-Boot.
struct Release {
  unsigned year, month;

  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the 0 that a comparison is tested against
  friend auto operator<=>(const Release&, const Release&) = default;
};

// "2024.04"
std::string to_string(Release release);

// The releases in which U-Boot's moves changed.
constexpr Release kBootiLeavesImage = {2017, 5};  // where it is, if its header allows
constexpr Release kNoloadGoesToStartOfRam = {2018, 7};
constexpr Release kRefusesOverlaps = {2020, 10};
constexpr Release kBootmAlignsImage = {2024, 4};  // and unpacks a kernel_noload
constexpr Release kRemembersFiles = {2025, 1};
constexpr Release kRefusesReservedMemory = {2025, 10};
constexpr Release kAlignsFitsTree = {2026, 4};
constexpr Release kBoundsNoloadBuffer = {2026, 10};  // and asks a kernel_noload for no addresses

// U-Boot's variables.
class Environment {
 public:
  // NAME=VALUE; an empty value unsets the variable.
  void set(std::string_view assignment);
  // What printenv prints, or a uEnv.txt.
  void read(std::string_view text);

  std::optional<std::string> text(const std::string& name) const;
  // In hex, as U-Boot takes it.
  std::optional<uint64_t> number(const std::string& name) const;

 private:
  std::map<std::string, std::string> values_;
};

// As far as the user says.
struct Loader {
  enum class Kind { unknown, plain, u_boot };

  Kind kind = Kind::unknown;
  std::optional<Release> release;
  // Unset: a tree and an initrd that have an address stay there, and others are put somewhere safe.
  std::optional<Environment> environment;
  stub::Range own_memory;                // empty if unknown
  std::optional<uint64_t> bootm_length;  // CONFIG_SYS_BOOTM_LEN
};

// Reads "plain", "u-boot" or "u-boot-2024.04".
Loader loader_named(std::string_view name);

}  // namespace piggy::boot
