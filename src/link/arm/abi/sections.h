// The sections that ARM's ABI, or GNU ld for ARM, gives a meaning.
#pragma once

#include <string_view>

#include "elf/format.h"

namespace piggy::link::arm {

constexpr std::string_view kAttributesName = ".ARM.attributes";
constexpr elf::SectionType kAttributesType = elf::SectionType::arm_attributes;

// The unwind index; see arm/exidx.h.
constexpr std::string_view kIndexName = ".ARM.exidx";
constexpr elf::SectionType kIndexType = elf::SectionType::arm_exidx;
constexpr elf::SegmentType kIndexSegment = elf::SegmentType::arm_exidx;

// The index, or the rules that it points to.
constexpr bool is_for_unwinding(std::string_view name) { return name.starts_with(".ARM.ex"); }

// The secure gateways of TrustZone; see arm/gateways.h.
constexpr std::string_view kGatewaysName = ".gnu.sgstubs";

// GNU ld makes these in every link, for kinds of veneer that it seldom needs.
constexpr std::string_view kGlueNames[] = {".glue_7", ".glue_7t", ".vfp11_veneer", ".v4_bx"};

}  // namespace piggy::link::arm
