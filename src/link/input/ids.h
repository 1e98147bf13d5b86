// Files, sections and global symbols are named by dense ids, so a pass keeps what it learns about
// them in a plain vector.
#pragma once

#include <cstddef>
#include <cstdint>

namespace piggy::link {

using FileId = uint32_t;
using SectionId = uint32_t;
using SymbolId = uint32_t;
constexpr uint32_t kNone = UINT32_MAX;

// Of one kind of fault, no more are reported.
constexpr size_t kMostReports = 20;

}  // namespace piggy::link
