#include "link/arm/abi/architecture.h"

#include <utility>

namespace piggy::link::arm {

uint64_t newer_arch(uint64_t a, uint64_t b) {
  if (a > b) std::swap(a, b);
  const bool is_v6m = is_one_of(b, {kV6M, kV6SM});
  if ((a == kV6T2 && (b == kV6K || is_v6m)) || (a == kV6KZ && b == kV6T2)) return kV7;
  if (a == kV6KZ && (b == kV6K || is_v6m)) return kV6KZ;
  if (is_v6m && a < kV6M) return a == kV7 ? kV7 : kV6K;
  if (b == kV8MBase && is_one_of(a, {kV6T2, kV7, kV7EM})) return kV8MMain;
  return a == kV8A && b == kV8R ? a : b;
}

bool go_together(uint64_t a, uint64_t b) {
  if (a > b) std::swap(a, b);
  if (a == b) return true;
  if (is_one_of(b, {kV6M, kV6SM, kV7EM})) return a >= kV4T;
  if (b == kV8MBase) return is_one_of(a, {kV6M, kV6SM});
  if (is_one_of(b, {kV8MMain, kV81MMain})) {
    return is_one_of(a, {kV7, kV6M, kV6SM, kV7EM, kV8MBase, kV8MMain});
  }
  return b <= kV9A;
}

bool is_common_thumb(const elf::Attributes& attributes) {
  // The text is a tag and its value.
  const std::string_view also = attributes.text(elf::Tag::also_compatible_with);
  if (also.size() != 2 || also[0] != static_cast<char>(elf::Tag::cpu_arch)) return false;
  const uint64_t arch = attributes.value(elf::Tag::cpu_arch);
  return (arch == kV4T && also[1] == kV6M) || (arch == kV6M && also[1] == kV4T);
}

std::string_view name_of_arch(uint64_t arch) {
  constexpr std::string_view kNames[] = {"Pre v4",
                                         "ARM v4",
                                         "ARM v4T",
                                         "ARM v5T",
                                         "ARM v5TE",
                                         "ARM v5TEJ",
                                         "ARM v6",
                                         "ARM v6KZ",
                                         "ARM v6T2",
                                         "ARM v6K",
                                         "ARM v7",
                                         "ARM v6-M",
                                         "ARM v6S-M",
                                         "ARM v7E-M",
                                         "ARM v8",
                                         "ARM v8-R",
                                         "ARM v8-M.baseline",
                                         "ARM v8-M.mainline",
                                         "ARM v8.1-A",
                                         "ARM v8.2-A",
                                         "ARM v8.3-A",
                                         "ARM v8.1-M.mainline",
                                         "ARM v9"};
  return arch < std::size(kNames) ? kNames[arch] : std::string_view();
}

}  // namespace piggy::link::arm
