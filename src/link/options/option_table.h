// GNU ld's options as data: those that are followed, ignored and refused.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "link/options/options.h"

namespace piggy::link {

// The options so far, and the modes that apply to the inputs that follow.
struct OptionState {
  struct Mode {
    bool whole_archive = false;
    bool binary = false;
  };

  Options options;
  Diagnostics& diagnostics;
  Mode mode = {};
  std::vector<Mode> pushed_modes = {};
  int open_groups = 0;

  void add_input(InputArgument::Kind kind, const std::string& text = {}) {
    options.inputs.push_back(
        {.kind = kind, .text = text, .whole_archive = mode.whole_archive, .binary = mode.binary});
  }
};

struct OptionEntry {
  // Spellings without their dashes, with spaces between them.
  std::string_view names;
  // What it takes: nothing, "FILE", or "[STYLE]" for a value that can only follow an "=".
  std::string_view value;
  // For a refused option, the way round it.
  std::string_view help;
  void (*apply)(OptionState& state, const std::string& value) = nullptr;
  // What a refused option asks for, as the subject of "... not supported". Another linker may then
  // take over.
  std::string_view refusal = {};

  bool needs_value() const { return !value.empty() && !value.starts_with('['); }
};

std::span<const OptionEntry> option_table();
bool is_piggys_own(const OptionEntry& entry);

}  // namespace piggy::link
