// One-to-one page tables of large blocks: write-back memory where the stub works, and devices
// elsewhere, so that the core never reads ahead into a register or into memory that is not there.
#pragma once

#include "stub/arm32/core.h"
#include "stub/cpu.h"

namespace piggy::stub::arm32 {

// 4,096 sections of 1 MiB, in 16 KiB.
void build_section_table(const cpu::Ranges& cached, Sections sections, uint32_t* table);

// HYP mode has only the long format: a page that points to four pages of 2 MiB blocks.
constexpr uint32_t kHypAttributes = 0xff00;  // 0: strongly ordered, 1: write-back
void build_hyp_tables(const cpu::Ranges& cached, uint64_t* tables);

}  // namespace piggy::stub::arm32
