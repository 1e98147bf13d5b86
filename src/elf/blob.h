// An object file that holds a blob of data, for a program to be linked with.
#pragma once

#include <string>

#include "base/bytes.h"
#include "elf/format.h"

namespace piggy::elf {

struct BlobObject {
  Machine machine = Machine::arm;
  std::string section;
  uint64_t flags = kSectionAlloc;
  uint32_t alignment = 1;  // a power of two
  std::string start_symbol;
  std::string end_symbol;
  std::string size_symbol;  // absolute; none if empty
};

// With the names that `objcopy -I binary` and `ld -b binary` give the file at `path`.
BlobObject gnu_blob_object(const std::string& path, Machine machine = Machine::arm);

// The layout is that of `objcopy -I binary`. The object has no attributes, so it suits any ABI.
Bytes write_object(const BlobObject& object, ByteView blob);

}  // namespace piggy::elf
