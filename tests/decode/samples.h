// Seeded data of the kinds that take a decoder down different paths.
#pragma once

#include <string>
#include <vector>

#include "abi/payload.h"
#include "base/bytes.h"

namespace piggy::test {

Bytes incompressible(size_t size, uint32_t seed);
// Runs with every short period, from a few bytes long to thousands.
Bytes repetitive(size_t size, uint32_t seed);
// Skewed literals among matches of all lengths and distances.
Bytes mixed(size_t size, uint32_t seed);
// Part of a real kernel's code; the seed chooses which. At most 1 MiB.
Bytes kernel_code(size_t size, uint32_t seed);
// The same in any instruction set. At most 512 KiB.
Bytes code_of(abi::Filter instruction_set, size_t size, uint32_t seed);
// Rows of words, as in a kernel's tables: pointers that rise, small numbers, and zeros.
Bytes records(size_t size, uint32_t seed);
// Code, records, zeros and mixed bytes.
Bytes small_kernel(abi::Filter instruction_set, size_t size, uint32_t seed);

struct Sample {
  std::string name;
  Bytes data;
};

// Each kind in several sizes, from nothing to a few hundred KiB.
std::vector<Sample> standard_samples();
std::vector<Sample> small_kernels(abi::Filter instruction_set);

}  // namespace piggy::test
