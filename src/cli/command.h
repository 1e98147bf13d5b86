// A command is a description of its options and one function. It returns what it has to say;
// main prints that, and chooses the exit status.
#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "cli/options.h"
#include "cli/report.h"

namespace piggy::cli {

struct Command {
  std::string name;
  std::string summary;
  std::string example;
  Options options;  // --json and --threads come with every command
  // An error among the diagnostics makes the exit status 1, and the report is still printed.
  Report (*run)(const Arguments&, Diagnostics&) = nullptr;
};

struct Invocation {
  const Command* command = nullptr;  // null if there is only `text` to print: the help or version
  Arguments arguments;
  std::string text;
};

Invocation parse_command_line(const std::vector<Command>& commands, int argc, char** argv);

// Options that several commands have.
Option input_operand(std::string name, std::string help);
Option output_option(std::string help);
Option codec_option();
Option best_option();

}  // namespace piggy::cli
