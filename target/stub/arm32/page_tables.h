// One-to-one page tables: write-back memory where the stub works, and devices elsewhere, so that
// the core never reads ahead into a register or into memory that is not there.
#pragma once

#include "stub/arm32/core.h"
#include "stub/cpu.h"

namespace piggy::stub::arm32 {

constexpr uint32_t kHypAttributes = 0xff00;  // 0: strongly ordered, 1: write-back

// `tables` has kPageTablesSize bytes. SVC mode gets the short format, with blocks of 1 MiB. HYP
// mode has only the long one, with blocks of 2 MiB.
void build_tables(const cpu::Core& core, const cpu::Ranges& cached, const Board& board,
                  Address tables);

}  // namespace piggy::stub::arm32
