// Cores by their main ID register.
#pragma once

#include <stdint.h>

namespace piggy::stub {

// The implementer and the part number, without variant and revision.
constexpr uint32_t model_of(uint32_t id) { return (id >> 12 & 0xff000) | (id >> 4 & 0xfff); }

constexpr uint32_t kCortexA5 = 0x41c05;
constexpr uint32_t kCortexA7 = 0x41c07;
constexpr uint32_t kCortexA8 = 0x41c08;
constexpr uint32_t kCortexA9 = 0x41c09;

inline const char* name_of_core(uint32_t id) {
  static constexpr struct {
    uint32_t model;
    char name[12];
  } kCores[] = {
#ifndef __aarch64__
      {0x41926, "ARM926"},      {0x41a26, "ARM1026"},     {0x41b36, "ARM1136"},
      {0x41b76, "ARM1176"},     {0x41b02, "ARM11MPCore"}, {0x56131, "Feroceon"},
      {kCortexA5, "Cortex-A5"}, {kCortexA7, "Cortex-A7"}, {kCortexA8, "Cortex-A8"},
      {kCortexA9, "Cortex-A9"}, {0x41c0d, "Cortex-A12"},  {0x41c0e, "Cortex-A17"},
      {0x41c0f, "Cortex-A15"},
#endif
      {0x41d03, "Cortex-A53"},  {0x41d04, "Cortex-A35"},  {0x41d05, "Cortex-A55"},
      {0x41d07, "Cortex-A57"},  {0x41d08, "Cortex-A72"},  {0x41d09, "Cortex-A73"},
      {0x41d0b, "Cortex-A76"},
  };
  for (const auto& core : kCores) {
    if (core.model == model_of(id)) return core.name;
  }
  return "core";
}

}  // namespace piggy::stub
