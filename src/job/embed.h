// A file as an object to link with, as the kernel's piggy.o is.
#pragma once

#include <optional>
#include <string>

#include "elf/blob.h"
#include "job/files.h"

namespace piggy::job {

struct EmbedRequest {
  InputFile input;
  std::string output;
  std::string section;
  std::string symbol;
  std::optional<std::string> end_symbol;  // unset: the first, with _end
  uint32_t alignment = 1;
  elf::Machine machine = elf::Machine::arm;
};

struct EmbedResult {
  elf::BlobObject object;
  size_t size = 0;
};

EmbedResult embed(const EmbedRequest& request);

}  // namespace piggy::job
