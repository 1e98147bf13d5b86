#include "link/inputs.h"

#include <fmt/core.h>

namespace piggy::link {

std::string to_string(const ObjectFile& file) {
  return file.archive.empty() ? file.name : fmt::format("{}({})", file.archive, file.name);
}

std::string describe(const Inputs& inputs, SectionId section) {
  const InputSection& input = inputs.sections[section];
  return fmt::format("{}:({})", to_string(inputs.files[input.file]), input.name);
}

}  // namespace piggy::link
